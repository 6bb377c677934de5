/* store/archive/erasure.c: tombstones, and the transaction that sets them. */
#include "store/archive/erasure.h"

#include "base/clock.h"
#include "base/digest.h"
#include "store/audit.h"
#include "store/letters/change.h"
#include "store/letters/hashes.h"
#include "store/letters/months.h"
#include "store/pg/statement.h"

#include <stdlib.h>
#include <string.h>

enum {
    /* One transaction, which keeps a past month's fence from everyone else. */
    CHUNK_LETTERS = 1000
};

size_t id_set_seek(IdSet set, Id id)
{
    size_t low = 0;
    for (size_t high = set.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (id_compare(set.items[middle], id) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

bool id_set_has(IdSet set, Id id)
{
    size_t index = id_set_seek(set, id);
    return index < set.count && id_equal(set.items[index], id);
}

Id content_digest(const Letter *letter)
{
    g_autoptr(Arena) arena = arena_new();
    Letter content = LETTER__INIT;
    content.origin = letter->origin;
    content.message = letter->message;
    content.failure = letter->failure;
    return digest_id(DIGEST_OF(BYTES("content"), proto_pack(arena, &content)));
}

static int compare_labels(const void *a, const void *b)
{
    return strcmp((*(Letter__LabelsEntry *const *)a)->key, (*(Letter__LabelsEntry *const *)b)->key);
}

Id tombstone_digest(const Letter *letter)
{
    g_autoptr(Arena) arena = arena_new();
    Id content = content_digest(letter);
    Letter rest = LETTER__INIT;
    rest.reported_message = letter->reported_message;
    for (size_t i = 0; i < letter->n_labels; i++)
        ARENA_APPEND(arena, rest.labels, rest.n_labels, letter->labels[i]);
    if (rest.n_labels > 1)
        qsort(rest.labels, rest.n_labels, sizeof(Letter__LabelsEntry *), compare_labels);
    return digest_id(DIGEST_OF(BYTES("tombstone"), bytes_of(&content, sizeof content),
                               proto_pack(arena, &rest)));
}

bool erased_among(Db *db, const Id *keys, size_t count, Arena *arena, IdSet *out, Error *err)
{
    g_autoptr(Rows) rows = NULL;
    if (!db_query(db, sql_erased_find, DB_VALUES(db_ids(arena, keys, count)), &rows, err))
        return false;
    *out = (IdSet){ARENA_NEW(arena, Id, rows_count(rows)), 0};
    while (rows_next(rows))
        out->items[out->count++] = rows_id(rows);
    return true;
}

bool erased_lists_keep_unknown(Db *db, Arena *arena, const char **names, size_t *count, Error *err)
{
    g_autoptr(Rows) rows = NULL;
    DbArray *listed = db_array_new(arena, db_text(""));
    for (size_t i = 0; i < *count; i++)
        db_array_add(listed, db_text(names[i]));
    if (!db_query(db, sql_erased_lists_unknown, DB_VALUES(db_array(listed)), &rows, err))
        return false;
    for (*count = 0; rows_next(rows);)
        names[(*count)++] = rows_text(rows, arena);
    return true;
}

bool erased_list_load(Db *db, const char *name, const Id *keys, size_t count, Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    return db_execute(db, sql_erased_list_load,
                      DB_VALUES(db_text(name), db_ids(arena, keys, count)), err);
}

static Id *ids_of(Arena *arena, Letter *const *letters, size_t count)
{
    Id *ids = ARENA_NEW(arena, Id, count);
    for (size_t i = 0; i < count; i++)
        ids[i] = id_of(letters[i]->id);
    return ids;
}

/* Letters of one month. */
typedef struct {
    const Erasure *erasure;
    Letter *const *letters;
    const Id *ids;
    size_t count;
    GArray *words;
    ErasedCounts counts;
} Chunk;

/* A letter that is only in the archive has no row to lock, so the fence keeps a restore out. */
static bool lock_letters(Db *db, const Chunk *chunk, Arena *arena, LetterStatus **locked,
                         size_t *count, Error *err)
{
    int month = month_of_id(chunk->ids[0]);
    return db_begin(db, err) &&
           (month >= month_of(clock_now_us()) ||
            db_execute(db, sql_month_fence_exclusively, DB_VALUES(db_int4(month)), err)) &&
           change_lock(db, chunk->ids, chunk->count, arena, locked, count, err);
}

static DbValue db_words(Arena *arena, const GArray *words)
{
    return db_ints(arena, (const Word *)words->data, words->len);
}

static bool erase_chunk(Db *db, void *context, Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    Chunk *chunk = context;
    LetterStatus *locked = NULL;
    size_t locked_count = 0;
    if (!lock_letters(db, chunk, arena, &locked, &locked_count, err))
        return false;
    DbTable erasable = {.arena = arena};
    Numbers causes = {ARENA_NEW(arena, int64_t, chunk->count), chunk->count};
    Id *ids = ARENA_NEW(arena, Id, chunk->count);
    for (size_t i = 0; i < chunk->count; i++) {
        const Letter *letter = chunk->letters[i];
        const LetterStatus *stored = change_find(locked, locked_count, chunk->ids[i]);
        ids[erasable.row_count] = chunk->ids[i];
        int64_t cause = stored ? stored->cause : cause_id_of(letter->cause_id);
        causes.items[i] = cause;
        if (!stored || stored->state != STATE__STATE_REPLAYING)
            db_table_add(&erasable, DB_VALUES(db_id(chunk->ids[i]), db_int(cause),
                                              db_id(tombstone_digest(letter))));
    }
    ErasedCounts *counts = &chunk->counts;
    *counts = (ErasedCounts){.replaying = chunk->count - erasable.row_count};
    if (erasable.row_count == 0)
        return db_commit(db, err);

    g_autoptr(Rows) added = NULL;
    Tally *tally = tally_new(arena);
    DbValues more = DB_VALUES(db_words(arena, chunk->words), db_words(arena, chunk->erasure->named),
                              db_int(month_of_id(chunk->ids[0])));
    if (!change_delete(db, ids, erasable.row_count, DELETED_FOR_GOOD, tally, &counts->stored,
                       err) ||
        !db_query(db, sql_erased_add, db_table_values(&erasable, more), &added, err))
        return false;
    IdSet tombstones;
    rows_next(added);
    tombstones.items = rows_ids(added, arena, &tombstones.count);
    bool trends_count_archived = rows_bool(added);
    for (size_t i = 0; i < chunk->count; i++) {
        const Letter *letter = chunk->letters[i];
        if (change_find(locked, locked_count, chunk->ids[i]) ||
            !id_set_has(tombstones, chunk->ids[i]))
            continue;
        counts->archived++;
        if (trends_count_archived)
            tally_add_failure(tally, cause_id_of(letter->cause_id), letter_failed_at_us(letter),
                              -1);
    }
    AuditEntry audit = chunk->erasure->audit;
    audit.count = counts->stored + counts->archived;
    return audit_write(db, chunk->erasure->audit_id, &audit, causes, err) &&
           tally_flush(db, tally, err) && db_commit(db, err);
}

static void add_word(Word word, void *words)
{
    g_array_append_val(words, word);
}

bool letters_erase(Db *db, const Erasure *erasure, Letter *const *letters, size_t count,
                   ErasedCounts *counts, Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    const Id *ids = ids_of(arena, letters, count);
    for (size_t start = 0, end = 0; start < count; start = end) {
        g_autoptr(GArray) words = g_array_new(false, false, sizeof(Word));
        WordSink sink = {.add = add_word,
                         .context = words,
                         .fragments = &erasure->fragments,
                         .decoders = erasure->decoders};
        while (end < MIN(count, start + CHUNK_LETTERS) &&
               month_of_id(ids[end]) == month_of_id(ids[start]))
            letter_words(letters[end++], &sink);
        words_sort(words);
        Chunk chunk = {erasure, letters + start, ids + start, end - start, words, {0}};
        if (!retry_after_timeouts(db, erase_chunk, &chunk, err))
            return false;
        counts->stored += chunk.counts.stored;
        counts->archived += chunk.counts.archived;
        counts->replaying += chunk.counts.replaying;
    }
    return true;
}

bool letters_count_stored(Db *db, Letter *const *letters, size_t count, uint64_t *stored,
                          Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(Rows) rows = NULL;
    if (!db_query(db, sql_letters_present,
                  DB_VALUES(db_ids(arena, ids_of(arena, letters, count), count)), &rows, err))
        return false;
    *stored = rows_next(rows) ? (uint64_t)rows_int(rows) : 0;
    return true;
}
