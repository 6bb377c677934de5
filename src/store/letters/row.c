/* store/letters/row.c: from rows, parts and dictionaries to Letters. */
#include "store/letters/row.h"

#include "base/clock.h"
#include "store/letters/hashes.h"
#include "store/letters/letters.h"
#include "store/letters/part.h"

#include <stdlib.h>

/* What the structs of an unpacked letter take beyond its bytes. */
enum {
    LETTER_OVERHEAD_BYTES = 2048
};

LetterRow letter_row_read(Rows *rows, Arena *arena)
{
    Letter *letter = letter_new(arena);
    LetterRow row = {.id = rows_id(rows), .letter = letter};
    row.size = (size_t)rows_int(rows);
    letter->id = id_format(arena, row.id);
    letter->receive_time = timestamp_new(arena, id_time_us(row.id));
    letter->cause_id = cause_id_format(arena, rows_int(rows));
    letter->state = (State)rows_int(rows);
    letter->revision = (uint32_t)rows_int(rows);
    letter->doubt = (Doubt)rows_int(rows);
    letter->job_id = id_format(arena, rows_id(rows));
    letter->previous_id = id_format(arena, rows_id(rows));
    letter->replay_count = (uint32_t)rows_int(rows);
    letter->failure->reason = (Reason)rows_int(rows);
    letter->failure->time = timestamp_new(arena, rows_time(rows));
    letter->origin->broker = rows_text(rows, arena);
    letter->origin->queue = rows_text(rows, arena);
    return row;
}

size_t letter_rows_that_fit(const LetterRow *rows, size_t count, size_t byte_limit)
{
    size_t bytes = 0;
    for (size_t i = 0; i < count; i++) {
        bytes += rows[i].size + LETTER_OVERHEAD_BYTES;
        if (bytes > byte_limit && i > 0)
            return i;
    }
    return count;
}

/* What was found for one letter. */
typedef struct {
    Id id;
    Letter *parts[PART_DRAINED + 1];
    const char *damage;
} Parts;

typedef struct {
    Parts *letters; /* Sorted by id. */
    size_t count;
    PartCodec *codec;
    Arena *arena;
} PartsLoad;

static Parts *parts_of(const PartsLoad *load, Id id)
{
    return bsearch(&id, load->letters, load->count, sizeof(Parts), id_order);
}

static void decode_part(const PartsLoad *load, Id id, Rows *rows, Bytes dictionary)
{
    Parts *parts = parts_of(load, id);
    PartKind kind = rows_int(rows) == PART_REPORT ? PART_REPORT : PART_DRAINED;
    Letter *part = NULL;
    Error err;
    if (part_decode(load->codec, load->arena, rows_bytes(rows), dictionary, &part, &err))
        parts->parts[kind] = part;
    else
        parts->damage = arena_printf(load->arena, LETTER_DAMAGED "%s", err.message);
}

/* Each dictionary comes once, in a row without a letter, before the parts that need it. */
static void decode_parts(const PartsLoad *load, Rows *rows)
{
    g_autoptr(Arena) scratch = arena_new();
    g_autoptr(GHashTable) dictionaries = g_hash_table_new(g_int64_hash, g_int64_equal);
    while (rows_next(rows)) {
        int64_t dictionary_id = rows_int(rows);
        Id id = rows_id(rows);
        if (id_is_set(id)) {
            const Bytes *dictionary = g_hash_table_lookup(dictionaries, &dictionary_id);
            decode_part(load, id, rows, dictionary ? *dictionary : BYTES(""));
            continue;
        }
        rows_int(rows);
        Bytes content = rows_bytes(rows);
        g_hash_table_insert(dictionaries, arena_copy(scratch, &dictionary_id, sizeof dictionary_id),
                            arena_copy(scratch, &content, sizeof content));
    }
}

static Letter *assemble(Arena *arena, Letter *letter, const Parts *parts)
{
    if (parts->damage) {
        letter->source = PROTO_NEW(arena, source);
        letter->source->defect = parts->damage;
        return letter;
    }
    parts_merge(letter, parts->parts[PART_REPORT], parts->parts[PART_DRAINED]);
    return parts->parts[PART_REPORT] || parts->parts[PART_DRAINED] ? letter : NULL;
}

bool letter_rows_fill(Db *db, LetterRow *rows, size_t count, Arena *arena, Error *err)
{
    if (count == 0)
        return true;
    g_autoptr(Arena) scratch = arena_new();
    g_autoptr(PartCodec) codec = part_codec_new();
    g_autoptr(Rows) found = NULL;
    PartsLoad load = {ARENA_NEW(scratch, Parts, count), count, codec, arena};
    DbArray *ids = db_array_new(scratch, db_id((Id){0}));
    for (size_t i = 0; i < count; i++) {
        load.letters[i].id = rows[i].id;
        db_array_add(ids, db_id(rows[i].id));
    }
    qsort(load.letters, count, sizeof(Parts), id_order);
    if (!db_query(db, sql_parts_load, DB_VALUES(db_array(ids)), &found, err))
        return false;
    decode_parts(&load, found);
    for (size_t i = 0; i < count; i++)
        if (rows[i].letter)
            rows[i].letter = assemble(arena, rows[i].letter, parts_of(&load, rows[i].id));
    return true;
}
