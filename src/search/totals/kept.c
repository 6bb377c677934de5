/* search/totals/kept.c: packing a list of totals for the store, and reading it back. */
#include "base/digest.h"
#include "letter/body/protobuf/wire.h"
#include "search/totals/list.h"
#include "store/causes/lists.h"

/* The key covers the request and the caller, so a token cannot fetch what its caller might not have
 * asked for. It also covers what a business key stands for, which a new config may change. */
static Id key_of(const TotalsList *list)
{
    const ListTotalsRequest *request = list->request;
    const char *by = list->by.kind == BY_FIELD ? list->by.field.text : request->by;
    const char *rest = arena_printf(list->arena, "totals %s %u %d",
                                    id_format(list->arena, list->page.search.cursor),
                                    request->limit, request->every_letter != 0);
    return digest_id(
        DIGEST_OF(bytes_of_string(request->query), bytes_of_string(by),
                  bytes_of_string(list->amount ? list->amount->text : ""), bytes_of_string(rest),
                  bytes_of_string(visibility_key(list->arena, reader_visibility(list->reader)))));
}

static void pack_chunk(const TotalsList *list, size_t first, GByteArray *content)
{
    g_autoptr(Arena) arena = arena_new();
    ListTotalsResponse chunk = LIST_TOTALS_RESPONSE__INIT;
    for (size_t i = first; i < MIN(first + CHUNK_GROUPS, list->group_count); i++)
        ARENA_APPEND(arena, chunk.groups, chunk.n_groups,
                     total_to_group(arena, list->groups[i], list->amount != NULL));
    Bytes packed = proto_pack(arena, &chunk);
    g_byte_array_append(content, packed.data, (guint)packed.len);
}

static bool unpack_group(TotalsList *list, Bytes packed)
{
    bool is_counted = list->progress->is_counted;
    g_autoptr(Arena) scratch = arena_new();
    const TotalGroup *group =
        proto_unpack_own(is_counted ? list->arena : scratch, &total_group__descriptor, packed);
    Total total;
    if (!group || !total_from_group(group, &total))
        return false;
    if (is_counted)
        ARENA_APPEND(list->arena, list->groups, list->group_count,
                     arena_copy(list->arena, &total, sizeof total));
    else
        totals_add(list->totals, &total);
    return true;
}

/* One at a time, since a group takes three times the room when it is unpacked. */
static bool unpack_groups(TotalsList *list, Bytes content)
{
    WireRecord record;
    while (content.len > 0)
        if (!protobuf_take_record(&content, &record) || !unpack_group(list, record.content))
            return false;
    return true;
}

static bool unpack(TotalsList *list, const KeptList *kept)
{
    KeptTotals *progress = proto_unpack_own(list->arena, &kept_totals__descriptor, kept->progress);
    if (!progress || !progress->summary || !progress->summary->all ||
        progress->mark_count > kept->content.len / sizeof(Id))
        return false;
    list->progress = progress;
    size_t groups_size = kept->content.len - progress->mark_count * sizeof(Id);
    list->chains.earlier = (IdList){(Id *)(kept->content.data + groups_size), progress->mark_count};
    list->chains.gap_count = progress->gap_count;
    list->chains.continued_count = progress->continued_count;
    return total_from_group(progress->summary->all, &list->all) &&
           (!list->amount || sum_restore(progress->summary->doubtful_sum, &list->doubtful_sum)) &&
           unpack_groups(list, bytes_slice(kept->content, 0, groups_size));
}

bool totals_list_load(TotalsList *list, Error *err)
{
    KeptList kept = {.key = key_of(list)};
    uint64_t chunk = MIN(list->page.offset, TOTAL_VALUES_MAX) / CHUNK_GROUPS;
    if (!kept_list_load(list->reader->db, &kept, (int32_t)chunk, list->arena, err))
        return false;
    if (kept.saves == 0)
        return error_set(
            err, ERROR_INVALID,
            "page_token has expired, or is from another request; ask for the totals again");
    list->saves = kept.saves;
    if (!unpack(list, &kept))
        return error_set(err, ERROR_CORRUPT, "the kept list of totals is damaged");
    const KeptTotals *progress = list->progress;
    return list->page.offset == 0 ||
           (progress->is_counted && list->page.offset < progress->group_count) ||
           error_set(err, ERROR_INVALID, "page_token is not one that dlo gave out");
}

bool totals_list_save(TotalsList *list, bool *is_saved, Error *err)
{
    KeptTotals *progress = list->progress;
    g_autoptr(GByteArray) content = g_byte_array_new();
    int64_t *starts = NULL;
    size_t start_count = 0;
    ARENA_APPEND(list->arena, starts, start_count, 0);
    for (size_t first = 0; first < list->group_count; first += CHUNK_GROUPS) {
        pack_chunk(list, first, content);
        ARENA_APPEND(list->arena, starts, start_count, content->len);
    }
    progress->mark_count =
        progress->is_counted ? 0 : chains_keep(&list->chains, id_of(progress->cursor), content);
    progress->gap_count = list->chains.gap_count;
    progress->continued_count = list->chains.continued_count;
    KeptList kept = {key_of(list), list->saves, proto_pack(list->arena, progress),
                     bytes_of(content->data, content->len)};
    return kept_list_save(list->reader->db, &kept, starts, progress->is_counted ? start_count : 0,
                          is_saved, err);
}
