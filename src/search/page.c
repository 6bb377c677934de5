/* search/page.c: page sizes and page tokens. */
#include "search/page.h"

#include "base/clock.h"

#include <inttypes.h>

bool page_open(int32_t size, const char *token, Page *out, Error *err)
{
    if (size < 0 || size > PAGE_SIZE_MAX)
        return error_set(err, ERROR_INVALID, "page_size must be between 0 and the limit of %d",
                         PAGE_SIZE_MAX);
    Page page = {.size = size > 0 ? (size_t)size : PAGE_SIZE_DEFAULT, .now_us = clock_now_us()};
    g_auto(GStrv) parts = g_strsplit(token, "_", 3);
    guint64 offset = 0;
    if (*token != '\0' &&
        (g_strv_length(parts) != 3 ||
         !g_ascii_string_to_signed(parts[0], 10, 0, INT64_MAX / 4, &page.now_us, NULL) ||
         !g_ascii_string_to_unsigned(parts[1], 10, 0, INT64_MAX / 4, &offset, NULL) ||
         (*parts[2] != '\0' && !id_parse(parts[2], &page.search.cursor, err))))
        return error_set(err, ERROR_INVALID, "page_token is not one that dlo gave out");
    page.offset = offset;
    *out = page;
    return true;
}

bool page_set_query(Reader *reader, Page *page, const char *query, int64_t now_us, Error *err)
{
    Query *parsed = NULL;
    if (!query_parse(reader->arena, query, &reader->config->keys, now_us, &parsed, err) ||
        !reader_check_query(reader, parsed, err))
        return false;
    page->search.query = parsed;
    return true;
}

bool page_open_search(Reader *reader, const char *query, int32_t size, const char *token, Page *out,
                      Error *err)
{
    return page_open(size, token, out, err) && page_set_query(reader, out, query, out->now_us, err);
}

size_t page_fit(const Page *page, void *const *messages, size_t count)
{
    size_t bytes = 0;
    for (size_t i = 0; i < count; i++) {
        bytes += protobuf_c_message_get_packed_size(messages[i]);
        if (i == page->size || (bytes > PAGE_BYTES_MAX && i > 0))
            return i;
    }
    return count;
}

const char *page_next_token(Arena *arena, const Page *page)
{
    if (page->search.finished)
        return "";
    return arena_printf(arena, "%" PRId64 "_%" PRIu64 "_%s", page->now_us, page->offset,
                        id_format(arena, page->search.cursor));
}

const char *page_token_after(Arena *arena, Page page, const char *last_id)
{
    page.search.cursor = id_of(last_id);
    return page_next_token(arena, &page);
}
