/* store/letters/writer.c: first the causes and dictionaries that are missing, then the rows.
 * The store is asked every time what it has. A cache could outlive a failover or an erasure, and a
 * letter stored without its dictionary would be lost. */
#include "store/letters/writer.h"

#include "letter/cause/cause.h"
#include "store/blocks/blocks.h"
#include "store/causes/aliases.h"
#include "store/letters/business_keys.h"
#include "store/letters/hashes.h"
#include "store/letters/row.h"
#include "store/pg/statement.h"

static void set_cause(NewPart *part, const Cause *cause)
{
    part->cause = cause;
    part->status.cause = cause_id_of(cause->id);
}

NewPart new_part(Id id, const Letter *letter, const Prepared *prepared)
{
    NewPart part = {.status = {.id = id, .state = STATE__STATE_OPEN, .revision = 1},
                    .letter = letter,
                    .prepared = prepared,
                    .origin = origin_hash(letter->origin)};
    set_cause(&part, prepared->cause);
    return part;
}

/* A drained copy that completes a report leaves the letter in the report's cause. */
static bool sets_cause(const NewPart *part)
{
    return !id_is_set(part->second_part_id) || part_kind_of(part->letter) == PART_REPORT;
}

/* Its queue has a generated name, and its cause belongs to the whole group. */
static bool is_grouped(const NewPart *part)
{
    return !g_str_equal(part->cause->origin->queue, part->letter->origin->queue);
}

static bool shares_origin_with_cause(const NewPart *part)
{
    return !is_grouped(part) && *part->cause->found_in == '\0';
}

static int64_t cause_origin(const NewPart *part)
{
    return shares_origin_with_cause(part) ? part->origin : cause_origin_hash(part->cause);
}

/* Its keys are ids. */
static GHashTable *id_table_new(void)
{
    return g_hash_table_new(g_int64_hash, g_int64_equal);
}

static int64_t *keep(Arena *arena, int64_t number)
{
    return arena_copy(arena, &number, sizeof number);
}

static GHashTable *read_ids(Rows *rows, Arena *arena)
{
    GHashTable *ids = id_table_new();
    size_t count = 0;
    int64_t *items = rows_ints(rows, arena, &count);
    for (size_t i = 0; i < count; i++)
        g_hash_table_add(ids, &items[i]);
    return ids;
}

bool writer_survey(LetterWriter *writer, NewPart *const *parts, size_t count, Error *err)
{
    g_assert(db_in_transaction(writer->db));
    g_autoptr(GHashTable) causes_seen = id_table_new();
    g_autoptr(GHashTable) dictionaries_seen = id_table_new();
    DbArray *causes = db_array_new(writer->arena, db_int(0));
    DbArray *dictionaries = db_array_new(writer->arena, db_int(0));
    for (size_t i = 0; i < count; i++) {
        const int64_t *dictionary = &parts[i]->prepared->dictionary_id;
        if (g_hash_table_add(causes_seen, &parts[i]->status.cause))
            db_array_add(causes, db_int(parts[i]->status.cause));
        if (parts[i]->prepared->dictionary.len > 0 &&
            g_hash_table_add(dictionaries_seen, (void *)dictionary))
            db_array_add(dictionaries, db_int(*dictionary));
    }
    return db_defer_query(writer->db, sql_writer_survey,
                          DB_VALUES(db_array(causes), db_array(dictionaries)), err);
}

/* A cause that was stored for one generated queue keeps getting that queue's letters, since notes,
 * mutes and rules name it, until a regroup has emptied it. Adds such causes to `not_open`, as the
 * survey did not cover them. */
static bool keep_ungrouped_causes(LetterWriter *writer, NewPart *const *parts, size_t count,
                                  GHashTable *not_open, Error *err)
{
    Arena *arena = writer->arena;
    int64_t *asked = NULL;
    size_t asked_count = 0;
    for (size_t i = 0; i < count; i++)
        if (writer->are_arrivals && sets_cause(parts[i]) && is_grouped(parts[i]))
            ARENA_APPEND(arena, asked, asked_count, parts[i]->origin);
    if (asked_count == 0)
        return true;
    g_autoptr(Rows) rows = NULL;
    if (!db_query(writer->db, sql_causes_of_origins, DB_VALUES(db_ints(arena, asked, asked_count)),
                  &rows, err))
        return false;
    g_autoptr(GHashTable) causes = id_table_new();
    g_autoptr(GHashTable) origins = id_table_new();
    while (rows_next(rows)) {
        g_hash_table_add(causes, keep(arena, rows_int(rows)));
        g_hash_table_add(origins, keep(arena, rows_int(rows)));
    }
    for (size_t i = 0; i < count; i++) {
        NewPart *part = parts[i];
        if (!sets_cause(part) || !g_hash_table_contains(origins, &part->origin))
            continue;
        const Cause *own = cause_in(arena, part->letter->origin, part->letter);
        int64_t *id = keep(arena, cause_id_of(own->id));
        /* The config's grouping may have split the cause. */
        if (g_hash_table_contains(causes, id) &&
            g_str_equal(part->cause->id, cause_of(arena, part->letter)->id)) {
            set_cause(part, own);
            g_hash_table_add(not_open, id);
        }
    }
    return true;
}

/* An alias is never an open cause. Adds the causes that aliases stand for to `not_open` too. */
static bool follow_aliases(LetterWriter *writer, NewPart *const *parts, size_t count,
                           GHashTable *not_open, Error *err)
{
    NewPart **asked = ARENA_NEW(writer->arena, NewPart *, count);
    const Cause **causes = ARENA_NEW(writer->arena, const Cause *, count);
    size_t asked_count = 0;
    for (size_t i = 0; i < count; i++) {
        if (g_hash_table_contains(not_open, &parts[i]->status.cause)) {
            causes[asked_count] = parts[i]->cause;
            asked[asked_count++] = parts[i];
        }
    }
    if (asked_count > 0 && !aliases_resolve(writer->db, causes, asked_count, writer->arena, err))
        return false;
    for (size_t i = 0; i < asked_count; i++) {
        if (causes[i] != asked[i]->cause) {
            set_cause(asked[i], causes[i]);
            g_hash_table_add(not_open, keep(writer->arena, asked[i]->status.cause));
        }
    }
    return true;
}

static DbValues find_missing_values(const LetterWriter *writer, const DbTable *asked)
{
    return db_table_values(asked, DB_VALUES(db_bool(writer->are_arrivals),
                                            db_int(writer->causes_per_origin),
                                            db_text(CAUSE_OVERFLOW_TITLE)));
}

/* A cause with no open letter is missing, or regresses with an arrival. Maps each missing one to
 * how many more open causes its origin may have. Writers count side by side, so an origin may end a
 * few causes past its limit. */
static bool find_missing_causes(LetterWriter *writer, NewPart *const *parts, size_t count,
                                GHashTable *not_open, GHashTable *missing, Error *err)
{
    Arena *arena = writer->arena;
    DbTable asked = {.arena = arena};
    for (size_t i = 0; i < count; i++)
        if (sets_cause(parts[i]) && g_hash_table_remove(not_open, &parts[i]->status.cause))
            db_table_add(&asked,
                         DB_VALUES(db_int(parts[i]->status.cause), db_int(cause_origin(parts[i]))));
    if (asked.row_count == 0)
        return true;
    g_autoptr(Rows) rows = NULL;
    if (!db_query(writer->db, sql_causes_find_missing, find_missing_values(writer, &asked), &rows,
                  err))
        return false;
    g_autoptr(GHashTable) room_by_origin = id_table_new();
    while (rows_next(rows)) {
        int64_t *cause = keep(arena, rows_int(rows));
        int64_t *origin = keep(arena, rows_int(rows));
        int64_t *room = g_hash_table_lookup(room_by_origin, origin);
        if (!room)
            room = keep(arena, rows_int(rows));
        g_hash_table_insert(room_by_origin, origin, room);
        /* Arrivals take the room as they come. An import hands it out here, in order of cause. */
        g_hash_table_insert(missing, cause,
                            writer->are_arrivals ? room : keep(arena, (*room)-- > 0));
    }
    return true;
}

static void add_cause(DbTable *causes, const NewPart *part, int64_t origin_id, const Origin *origin,
                      bool is_missing)
{
    const Cause *cause = part->cause;
    db_table_add(causes,
                 DB_VALUES(db_int(part->status.cause), db_int(origin_id), db_text(origin->broker),
                           db_text(origin->queue), db_int(cause->reason), db_text(cause->type),
                           db_text(cause->code), db_text(cause->frame), db_text(cause->title),
                           db_text(cause->pattern), db_bool(is_missing),
                           db_text(is_missing ? cause->found_in : "")));
}

static bool insert_causes(LetterWriter *writer, NewPart *const *parts, size_t count,
                          GHashTable *missing, Error *err)
{
    DbTable causes = {.arena = writer->arena};
    DbTable overflows = {.arena = writer->arena};
    g_autoptr(GHashTable) overflows_seen = id_table_new();
    g_autoptr(GHashTable) origins_seen = id_table_new();
    for (size_t i = 0; i < count; i++) {
        NewPart *part = parts[i];
        int64_t *room = sets_cause(part) ? g_hash_table_lookup(missing, &part->status.cause) : NULL;
        if (room && (*room)-- > 0) {
            g_hash_table_remove(missing, &part->status.cause);
        } else if (room) {
            set_cause(part,
                      cause_overflow(writer->arena, part->cause->origin, part->cause->found_in));
            if (writer->are_arrivals && g_hash_table_add(overflows_seen, &part->status.cause))
                db_table_add(&overflows,
                             DB_VALUES(db_int(part->status.cause), db_int(cause_origin(part))));
        }
        if (room)
            add_cause(&causes, part, cause_origin(part), part->cause->origin, true);
        /* Other letters have the origin that was stored with their cause. */
        if ((!shares_origin_with_cause(part) || !writer->are_arrivals) &&
            g_hash_table_add(origins_seen, &part->origin))
            add_cause(&causes, part, part->origin, part->letter->origin, false);
    }
    /* An overflow cause regresses like any other. */
    if (overflows.row_count > 0 && !db_execute(writer->db, sql_causes_find_missing,
                                               find_missing_values(writer, &overflows), err))
        return false;
    return causes.row_count == 0 ||
           db_defer(writer->db, sql_causes_insert,
                    db_table_values(
                        &causes, DB_VALUES(db_int(CAUSE_ALGORITHM), db_bool(writer->are_arrivals))),
                    err);
}

static bool insert_dictionaries(LetterWriter *writer, NewPart *const *parts, size_t count,
                                GHashTable *missing, Error *err)
{
    DbTable dictionaries = {.arena = writer->arena};
    for (size_t i = 0; i < count; i++) {
        const Prepared *prepared = parts[i]->prepared;
        if (prepared->dictionary.len > 0 && g_hash_table_remove(missing, &prepared->dictionary_id))
            db_table_add(&dictionaries, DB_VALUES(db_int(prepared->dictionary_id),
                                                  db_bytes(prepared->dictionary)));
    }
    return db_defer_table(writer->db, sql_dictionaries_insert, &dictionaries, err);
}

/* Zero for an import, whose timeline has the arrival already. */
static DbValue arrival_of(const LetterWriter *writer, PartKind kind, const NewPart *part)
{
    return db_if(!writer->are_arrivals && part_kind_of(part->letter) == kind, db_bound((Id){0}));
}

static DbValue block_of(PartKind kind, const NewPart *part)
{
    return db_if(part_kind_of(part->letter) == kind, db_id(part->block));
}

static void add_letter(LetterWriter *writer, GByteArray *rows, const NewPart *part)
{
    const LetterStatus *status = &part->status;
    g_assert(status->state != STATE__STATE_UNSPECIFIED && status->state != STATE__STATE_REPLAYING);
    int64_t failed_at_us = letter_failed_at_us(part->letter);
    db_copy_add(rows,
                DB_VALUES(db_id(status->id), db_int(status->cause), db_int(part->origin),
                          db_time(failed_at_us), db_int4((int32_t)status->revision),
                          db_int4((int32_t)part->replay_count),
                          db_int4((int32_t)part->prepared->size), db_int2((int)status->state),
                          db_int2((int)part->letter->failure->reason), db_int2((int)status->doubt),
                          db_id(status->job), db_id(part->previous), block_of(PART_REPORT, part),
                          block_of(PART_DRAINED, part), arrival_of(writer, PART_REPORT, part),
                          arrival_of(writer, PART_DRAINED, part),
                          db_if(status->success.by, db_int2(success_column(status->success)))));
    tally_add(writer->tally, status->id, status->cause, status->state, 1);
    if (!writer->skips_trends)
        tally_add_failure(writer->tally, status->cause, failed_at_us, 1);
}

static bool insert_blocks(LetterWriter *writer, NewPart *const *parts, size_t count, Error *err)
{
    BlockPart *packed = ARENA_NEW(writer->arena, BlockPart, count);
    BlockPart **order = ARENA_NEW(writer->arena, BlockPart *, count);
    for (size_t i = 0; i < count; i++) {
        const NewPart *part = parts[i];
        Listing listing = {
            part->status.id, part_kind_of(part->letter), part->prepared->dictionary_id,
            .hashes = lookup_hashes(writer->arena, part->letter, part->prepared->keys.hashes)};
        packed[i] = (BlockPart){.listing = listing, .split = &part->prepared->split};
        order[i] = &packed[i];
    }
    if (!blocks_insert(writer->db, writer->codec, order, count, err))
        return false;
    for (size_t i = 0; i < count; i++)
        parts[i]->block = packed[i].block;
    return true;
}

static bool insert_letters(LetterWriter *writer, NewPart *const *parts, size_t count, Error *err)
{
    g_autoptr(GByteArray) rows = g_byte_array_new();
    for (size_t i = 0; i < count; i++)
        if (!id_is_set(parts[i]->second_part_id))
            add_letter(writer, rows, parts[i]);
    return db_copy_or_defer(writer->db, sql_letter_copy, sql_letter_insert, rows, err);
}

static void count_keys(LetterWriter *writer, NewPart *const *parts, size_t count)
{
    for (size_t key = 0; key < writer->keys->count; key++) {
        int64_t counts[TRUTH_UNKNOWN + 1] = {0};
        for (size_t i = 0; i < count; i++)
            counts[parts[i]->prepared->keys.has_key[key]]++;
        const BusinessKey *counted = &writer->keys->items[key];
        tally_add_key(writer->tally, counted->name, business_key_selector(writer->arena, counted),
                      counts[TRUTH_YES], counts[TRUTH_NO]);
    }
}

bool writer_insert(LetterWriter *writer, NewPart *const *parts, size_t count, Error *err)
{
    g_autoptr(Rows) survey = NULL;
    if (!db_deferred_rows(writer->db, sql_writer_survey, &survey, err))
        return false;
    rows_next(survey);
    g_autoptr(GHashTable) causes_not_open = read_ids(survey, writer->arena);
    g_autoptr(GHashTable) missing_dictionaries = read_ids(survey, writer->arena);
    g_autoptr(GHashTable) missing_causes = id_table_new();
    writer->has_registered_keys = rows_bool(survey);
    if (writer->are_arrivals && count > 0)
        count_keys(writer, parts, count);
    return keep_ungrouped_causes(writer, parts, count, causes_not_open, err) &&
           follow_aliases(writer, parts, count, causes_not_open, err) &&
           find_missing_causes(writer, parts, count, causes_not_open, missing_causes, err) &&
           insert_causes(writer, parts, count, missing_causes, err) &&
           insert_dictionaries(writer, parts, count, missing_dictionaries, err) &&
           insert_blocks(writer, parts, count, err) && insert_letters(writer, parts, count, err);
}

bool writer_flush_counts(LetterWriter *writer, Error *err)
{
    return (!writer->has_registered_keys ||
            business_keys_forget_others(writer->db, writer->keys, err)) &&
           tally_flush(writer->db, writer->tally, err);
}
