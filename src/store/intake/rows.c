/* store/intake/rows.c: a batch's letters, parts and look-up rows, by binary COPY. */
#include "store/intake/batch.h"

#include "store/letters/lookup.h"

static void add_letter(IntakeBatch *batch, GByteArray *letters, const Entry *entry)
{
    int64_t failed_at_us = letter_failed_at_us(&entry->letter);
    db_copy_add(letters, DB_VALUES(db_id(entry->id), db_int(entry->cause_id), db_int(entry->origin),
                                   db_time(failed_at_us), db_int4(1),
                                   db_int4((int32_t)entry->lineage.replay_count),
                                   db_int4((int32_t)entry->part->size), db_int2(STATE__STATE_OPEN),
                                   db_int2((int)entry->letter.failure->reason),
                                   db_int2((int)entry_doubt(entry)), db_id(entry_previous(entry))));
    tally_add(batch->tally, entry->id, entry->cause_id, STATE__STATE_OPEN, 1);
    tally_add_failure(batch->tally, entry->cause_id, failed_at_us, 1);
    entry->receipt->id = entry->id;
    entry->receipt->cause = entry->cause_id;
    entry->receipt->died_again = entry->lineage.link == LINK_CERTAIN;
}

static void add_pairing_rows(GByteArray *unpaired, GByteArray *lookups, Id letter,
                             const Entry *entry)
{
    const PairKeys *keys = &entry->pair_keys;
    if (keys->position != 0)
        db_copy_add(lookups, DB_VALUES(db_int(keys->position), db_id(letter)));
    if (entry->waits && entry_is_new(entry) && !entry->lineage.is_doubtful)
        db_copy_add(unpaired, DB_VALUES(db_id(keys->key), db_int(keys->origin), db_int(keys->tag),
                                        db_id(letter), db_int2((int)part_kind_of(&entry->letter)),
                                        db_bool(entry->was_near_miss)));
}

bool intake_write_rows(IntakeBatch *batch, int64_t *keys_found, Error *err)
{
    g_autoptr(GByteArray) letters = g_byte_array_new();
    g_autoptr(GByteArray) parts = g_byte_array_new();
    g_autoptr(GByteArray) lookups = g_byte_array_new();
    g_autoptr(GByteArray) unpaired = g_byte_array_new();
    for (size_t i = 0; i < batch->count; i++) {
        const Entry *entry = &batch->entries[i];
        if (entry->duplicate)
            continue;
        bool is_new = entry_is_new(entry);
        Id letter = is_new ? entry->id : entry->partner;
        if (is_new)
            add_letter(batch, letters, entry);
        db_copy_add(
            parts,
            DB_VALUES(db_id(letter),
                      db_if(entry->part->dictionary.len > 0, db_int(entry->part->dictionary_id)),
                      db_int2((int)part_kind_of(&entry->letter)), db_if(!is_new, db_id(entry->id)),
                      db_bytes(entry->part->content)));
        lookup_add_rows(lookups, letter, &entry->letter, &batch->config->keys, keys_found);
        if (entry->may_pair)
            add_pairing_rows(unpaired, lookups, letter, entry);
    }
    return db_copy_or_defer(batch->db, sql_unpaired_copy, sql_unpaired_insert, unpaired, err) &&
           db_copy_or_defer(batch->db, sql_letter_copy, sql_letter_insert, letters, err) &&
           db_copy_or_defer(batch->db, sql_part_copy, sql_part_insert, parts, err) &&
           db_copy_or_defer(batch->db, sql_lookup_copy, sql_lookup_insert, lookups, err);
}
