/* search/causes/kept.c: packing a list of causes for the store, and reading it back. */
#include "base/digest.h"
#include "protobuf/proto.h"
#include "search/causes/list.h"
#include "store/causes/lists.h"

/* The key covers the request and the caller, so a token cannot fetch what its caller might not have
 * asked for. */
static Id key_of(const CauseList *list)
{
    const ListCausesRequest *request = list->request;
    const char *rest =
        arena_printf(list->arena, "%s %u %d %d", id_format(list->arena, list->page.search.cursor),
                     request->limit, request->archive != 0, (int)request->order);
    return digest_id(DIGEST_OF(
        bytes_of_string(request->query), bytes_of_string(request->by), bytes_of_string(rest),
        bytes_of_string(visibility_key(list->arena, reader_visibility(list->reader)))));
}

static void pack_rows(const CauseCount *counts, size_t count, GByteArray *content)
{
    g_autoptr(Arena) arena = arena_new();
    KeptRows rows = KEPT_ROWS__INIT;
    for (const CauseCount *row = counts; row < counts + count; row++) {
        ARENA_APPEND(arena, rows.causes, rows.n_causes, row->cause);
        ARENA_APPEND(arena, rows.kinds, rows.n_kinds, row->kind);
        ARENA_APPEND(arena, rows.values, rows.n_values, row->value);
        ARENA_APPEND(arena, rows.open, rows.n_open, row->open);
        ARENA_APPEND(arena, rows.total, rows.n_total, row->total);
        ARENA_APPEND(arena, rows.first_us, rows.n_first_us, row->first_us);
        ARENA_APPEND(arena, rows.last_us, rows.n_last_us, row->last_us);
    }
    Bytes packed = proto_pack(arena, &rows);
    g_byte_array_append(content, packed.data, (guint)packed.len);
}

static bool unpack_rows(Arena *arena, Bytes content, CauseCounts *out)
{
    g_autoptr(Arena) scratch = arena_new();
    const KeptRows *rows = proto_unpack_own(scratch, &kept_rows__descriptor, content);
    size_t count = rows ? rows->n_causes : 0;
    if (!rows || rows->n_kinds != count || rows->n_values != count || rows->n_open != count ||
        rows->n_total != count || rows->n_first_us != count || rows->n_last_us != count)
        return false;
    *out = (CauseCounts){ARENA_NEW(arena, CauseCount, count), count};
    for (size_t i = 0; i < count; i++)
        out->items[i] = (CauseCount){rows->causes[i],
                                     rows->kinds[i],
                                     *rows->values[i] ? arena_strdup(arena, rows->values[i]) : "",
                                     rows->open[i],
                                     rows->total[i],
                                     rows->first_us[i],
                                     rows->last_us[i]};
    return true;
}

bool cause_list_load(CauseList *list, Error *err)
{
    g_autoptr(Arena) scratch = arena_new();
    KeptList kept = {.key = key_of(list)};
    uint64_t row = MIN(list->page.offset, LISTED_CAUSES_MAX + LISTED_SPLITS_MAX);
    if (!kept_list_load(list->reader->db, &kept, (int32_t)(row / CHUNK_ROWS), scratch, err))
        return false;
    if (kept.saves == 0)
        return error_set(
            err, ERROR_INVALID,
            "page_token has expired, or is from another request; list the causes again");
    list->saves = kept.saves;
    list->progress = proto_unpack_own(list->arena, &kept_progress__descriptor, kept.progress);
    if (!list->progress || !list->progress->summary ||
        !unpack_rows(list->arena, kept.content, &list->rows))
        return error_set(err, ERROR_CORRUPT, "the kept list of causes is damaged");
    return list->page.offset <= list->progress->row_count ||
           error_set(err, ERROR_INVALID, "page_token is not one that dlo gave out");
}

bool cause_list_save(CauseList *list, bool *is_saved, Error *err)
{
    g_autoptr(GByteArray) content = g_byte_array_new();
    int64_t *starts = NULL;
    size_t start_count = 0;
    ARENA_APPEND(list->arena, starts, start_count, 0);
    for (size_t row = 0; row < list->rows.count; row += CHUNK_ROWS) {
        pack_rows(list->rows.items + row, MIN(CHUNK_ROWS, list->rows.count - row), content);
        ARENA_APPEND(list->arena, starts, start_count, content->len);
    }
    KeptList kept = {key_of(list), list->saves, proto_pack(list->arena, list->progress),
                     bytes_of(content->data, content->len)};
    return kept_list_save(list->reader->db, &kept, starts,
                          list->progress->is_counted ? start_count : 0, is_saved, err);
}
