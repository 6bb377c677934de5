/* api/request.c: page sizes, page tokens, notes and queries. */
#include "api/request.h"

#include "api/services.h"
#include "base/clock.h"

#include <inttypes.h>
#include <string.h>

bool request_page_size(int32_t page_size, size_t *out, Error *err)
{
    if (page_size < 0 || page_size > PAGE_SIZE_MAX)
        return error_set(err, ERROR_INVALID, "page_size must be between 0 and the limit of %d",
                         PAGE_SIZE_MAX);
    *out = page_size > 0 ? (size_t)page_size : PAGE_SIZE_DEFAULT;
    return true;
}

size_t page_that_fits(void *const *messages, size_t count)
{
    size_t bytes = 0;
    for (size_t i = 0; i < count; i++) {
        bytes += protobuf_c_message_get_packed_size(messages[i]);
        if (bytes > PAGE_BYTES_MAX && i > 0)
            return i;
    }
    return count;
}

bool request_note(const char *field, const char *note, Error *err)
{
    return strlen(note) <= NOTE_BYTES_MAX ||
           error_set(err, ERROR_INVALID, "%s is longer than the limit of %d bytes", field,
                     NOTE_BYTES_MAX);
}

bool page_token_parse(const char *text, PageToken *out, Error *err)
{
    PageToken token = {.now_us = clock_now_us()};
    g_auto(GStrv) parts = g_strsplit(text, "_", 3);
    guint64 offset = 0;
    if (*text != '\0' &&
        (g_strv_length(parts) != 3 ||
         !g_ascii_string_to_signed(parts[0], 10, 0, INT64_MAX / 4, &token.now_us, NULL) ||
         !g_ascii_string_to_unsigned(parts[1], 10, 0, INT64_MAX / 4, &offset, NULL) ||
         (*parts[2] != '\0' && !id_parse(parts[2], &token.cursor, err))))
        return error_set(err, ERROR_INVALID, "page_token is not one that dlo gave out");
    token.offset = offset;
    *out = token;
    return true;
}

const char *page_token_format(Arena *arena, const PageToken *token)
{
    return arena_printf(arena, "%" PRId64 "_%" PRIu64 "_%s", token->now_us, token->offset,
                        id_format(arena, token->cursor));
}

bool request_query(Call *call, const char *text, int64_t now_us, Query **out, Error *err)
{
    return query_parse(call->arena, text, &call->services->config->keys, now_us, out, err);
}
