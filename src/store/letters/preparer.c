/* store/letters/preparer.c: from a letter to its cause, its dictionary and its pieces. */
#include "store/letters/preparer.h"

#include "letter/cause/trace/trace.h"
#include "letter/trace_context.h"
#include "store/blocks/dictionaries.h"

enum {
    FRAMES_REMEMBERED = 8192,
    REMEMBERED_BYTES = 4 << 20,
    DICTIONARY_BYTES_MIN = 128,
    /* By how much the other lines of a cause's traces may differ. */
    OTHER_LINES_SLACK = 128
};

/* The dictionary of a cause's latest trace. */
typedef struct {
    int64_t id;
    Bytes lines;
    size_t other_bytes;
} Frames;

struct Preparer {
    const HeldConfig *held;
    int64_t seen_dictionaries[FRAMES_REMEMBERED];
    GHashTable *frames_by_cause;
    Arena *arena; /* Holds what that table does. */
};

Preparer *preparer_new(const HeldConfig *held)
{
    Preparer *preparer = g_new0(Preparer, 1);
    preparer->held = held;
    preparer->frames_by_cause = g_hash_table_new(g_str_hash, g_str_equal);
    preparer->arena = arena_new();
    return preparer;
}

void preparer_free(Preparer *preparer)
{
    if (!preparer)
        return;
    g_hash_table_unref(preparer->frames_by_cause);
    arena_free(preparer->arena);
    g_free(preparer);
}

static void remember(Preparer *preparer, const Cause *cause, Frames frames)
{
    if (arena_size(preparer->arena) > REMEMBERED_BYTES) {
        g_hash_table_remove_all(preparer->frames_by_cause);
        arena_free(preparer->arena);
        preparer->arena = arena_new();
    }
    frames.lines = bytes_copy(preparer->arena, frames.lines);
    g_hash_table_insert(preparer->frames_by_cause, arena_strdup(preparer->arena, cause->id),
                        arena_copy(preparer->arena, &frames, sizeof frames));
}

/* Finding the frames costs more than all else here, and most traces end as the last one did. */
static bool reuse_dictionary(const Preparer *preparer, Bytes trace, Prepared *prepared)
{
    const Frames *known = g_hash_table_lookup(preparer->frames_by_cause, prepared->cause->id);
    if (!known || trace.len < known->lines.len ||
        trace.len - known->lines.len > known->other_bytes + OTHER_LINES_SLACK)
        return false;
    Bytes end = bytes_slice(trace, trace.len - known->lines.len, trace.len);
    if (!bytes_equal(end, known->lines))
        return false;
    prepared->dictionary = end;
    prepared->dictionary_id = known->id;
    return true;
}

/* A dictionary pays only when it is shared, so frames become one the second time they are seen. */
static void choose_dictionary(Preparer *preparer, Arena *arena, Bytes trace, Prepared *prepared)
{
    Bytes lines = stack_trace_frame_lines(arena, trace);
    if (lines.len < DICTIONARY_BYTES_MIN)
        return;
    int64_t id = dictionary_id_of(lines);
    int64_t *seen = &preparer->seen_dictionaries[(uint64_t)id % FRAMES_REMEMBERED];
    if (*seen == id) {
        prepared->dictionary = lines;
        prepared->dictionary_id = id;
    }
    *seen = id;
    if (bytes_equal(bytes_slice(trace, trace.len - lines.len, trace.len), lines))
        remember(preparer, prepared->cause, (Frames){id, lines, trace.len - lines.len});
}

void prepared_split(Prepared *prepared, Arena *arena, const Letter *letter)
{
    Bytes schema =
        prepared->dictionary.len == 0 ? part_schema_dictionary(arena, letter) : BYTES("");
    if (schema.len >= DICTIONARY_BYTES_MIN) {
        prepared->dictionary = schema;
        prepared->dictionary_id = dictionary_id_of(schema);
        prepared->split = part_split_without_schema(arena, letter);
    } else {
        prepared->split = part_split(arena, letter, prepared->dictionary);
    }
    prepared->size = part_size(&prepared->split) +
                     prepared->dictionary.len * (prepared->split.has_cut_headers ? 2 : 1);
}

const Prepared *preparer_run(Preparer *preparer, Arena *arena, const Letter *letter)
{
    const Config *config = preparer->held->config;
    Prepared *prepared = ARENA_NEW(arena, Prepared, 1);
    prepared->generation = preparer->held->generation;
    Letter part = *letter;
    part.trace_id = prepared->trace_id = trace_id_of(arena, letter->message);
    prepared->cause = grouping_cause_of(arena, &config->grouping, &part);
    prepared->keys = key_hashes(arena, &part, &config->keys, false);
    if (!reuse_dictionary(preparer, letter->failure->stack_trace, prepared))
        choose_dictionary(preparer, arena, letter->failure->stack_trace, prepared);
    prepared_split(prepared, arena, &part);
    return prepared;
}
