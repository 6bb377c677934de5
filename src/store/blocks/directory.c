/* store/blocks/directory.c: for each part its letter's id, its kind, the place of its dictionary
 * and how many of the hashes are its own. */
#include "store/blocks/directory.h"

#include "store/blocks/numbers.h"

#include <string.h>

enum {
    /* Added to the kind. */
    CUT_HEADERS = 4,
    CUT_SCHEMA = 8,
};

int number_order(const void *a, const void *b)
{
    int64_t one = *(const int64_t *)a;
    int64_t other = *(const int64_t *)b;
    return (one > other) - (one < other);
}

/* Counted from 1. */
static size_t place_dictionary(Arena *arena, Numbers *dictionaries, int64_t dictionary)
{
    for (size_t i = 0; i < dictionaries->count; i++)
        if (dictionaries->items[i] == dictionary)
            return i + 1;
    ARENA_APPEND(arena, dictionaries->items, dictionaries->count, dictionary);
    return dictionaries->count;
}

PackedDirectory directory_pack(Arena *arena, const Directory *directory)
{
    PackedDirectory packed = {0};
    g_autoptr(GByteArray) listings = g_byte_array_new();
    for (const Listing *part = directory->parts; part < directory->parts + directory->count;
         part++) {
        g_byte_array_append(listings, part->letter.bytes, sizeof part->letter.bytes);
        number_append(listings, part->kind + (part->has_cut_headers ? CUT_HEADERS : 0U) +
                                    (part->has_cut_schema ? CUT_SCHEMA : 0U));
        number_append(listings,
                      part->dictionary == 0
                          ? 0
                          : place_dictionary(arena, &packed.dictionaries, part->dictionary));
        number_append(listings, part->hashes.count);
        for (size_t i = 0; i < part->hashes.count; i++)
            ARENA_APPEND(arena, packed.hashes.items, packed.hashes.count,
                         (int32_t)part->hashes.items[i]);
    }
    packed.listings = bytes_copy(arena, bytes_of(listings->data, listings->len));
    return packed;
}

static bool take_listing(PackedDirectory *rest, Listing *out)
{
    Bytes id;
    size_t kind = 0;
    size_t dictionary = 0;
    size_t hash_count = 0;
    if (!bytes_take(&rest->listings, sizeof(Id), &id) || !number_take(&rest->listings, &kind) ||
        !number_take(&rest->listings, &dictionary) || !number_take(&rest->listings, &hash_count) ||
        dictionary > rest->dictionaries.count ||
        (rest->hashes.items && hash_count > rest->hashes.count))
        return false;
    bool has_cut_headers = kind & CUT_HEADERS;
    bool has_cut_schema = kind & CUT_SCHEMA;
    kind &= ~(size_t)(CUT_HEADERS | CUT_SCHEMA);
    if (kind != PART_REPORT && kind != PART_DRAINED)
        return false;
    *out = (Listing){.kind = (PartKind)kind,
                     .has_cut_headers = has_cut_headers,
                     .has_cut_schema = has_cut_schema,
                     .dictionary = dictionary > 0 ? rest->dictionaries.items[dictionary - 1] : 0};
    memcpy(out->letter.bytes, id.data, id.len);
    if (rest->hashes.items) {
        out->hashes = (Numbers){rest->hashes.items, hash_count};
        rest->hashes = (Numbers){rest->hashes.items + hash_count, rest->hashes.count - hash_count};
    }
    return true;
}

void directory_unpack(const PackedDirectory *packed, Directory *out)
{
    PackedDirectory rest = *packed;
    out->count = 0;
    while (rest.listings.len > 0) {
        if (out->count == BLOCK_PARTS_MAX || !take_listing(&rest, &out->parts[out->count])) {
            out->count = 0;
            return;
        }
        out->count++;
    }
}
