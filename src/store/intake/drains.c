/* store/intake/drains.c: writing each replica's beats, and reading them as one status for each
 * drain. */
#include "store/intake/drains.h"

#include "protobuf/proto.h"
#include "store/pg/statement.h"

#define SILENCE_US (4 * DRAIN_BEAT_US)

bool drain_beats_write(Db *db, Id replica, const DrainHeartbeat *beats, size_t count, Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    DbTable table = {.arena = arena};
    for (const DrainHeartbeat *beat = beats; beat < beats + count; beat++)
        db_table_add(&table,
                     DB_VALUES(db_text(beat->broker), db_text(beat->queue), db_int(beat->state),
                               db_text(beat->last_error.message), db_text(beat->warnings),
                               db_int(beat->backlog), db_int(beat->consumers),
                               db_int(beat->counts.stored), db_int(beat->counts.duplicates),
                               db_int(beat->counts.expired), db_int(beat->counts.unknown_origin)));
    return db_execute(db, sql_drain_beat, db_table_values(&table, DB_VALUES(db_id(replica))), err);
}

static void read_state(Rows *rows, Arena *arena, Drain *drain)
{
    drain->state = (DrainState)rows_int(rows);
    bool died = rows_bool(rows) && drain->state != DRAIN_STATE__DRAIN_STATE_STOPPED;
    int64_t state_us = rows_time(rows);
    int64_t beat_us = rows_time(rows);
    drain->state_time = timestamp_new(arena, died ? beat_us : state_us);
    drain->last_error = rows_text(rows, arena);
    g_auto(GStrv) lines = g_strsplit(rows_text(rows, arena), "\n", -1);
    for (char **line = lines; *line; line++)
        if (**line)
            ARENA_APPEND(arena, drain->warnings, drain->n_warnings, arena_strdup(arena, *line));
    if (died) {
        drain->state = DRAIN_STATE__DRAIN_STATE_DOWN;
        drain->last_error = "the dlo that ran it has died, or cannot reach the store";
    }

    int64_t backlog = rows_int(rows);
    int64_t consumers = rows_int(rows);
    int64_t replicas = rows_int(rows);
    drain->replicas = (uint32_t)replicas;
    if (replicas == 0)
        return;
    drain->other_consumers = (uint32_t)MAX(consumers - replicas, 0);
    if (backlog >= 0) {
        drain->backlog_value_case = DRAIN__BACKLOG_VALUE_BACKLOG;
        drain->backlog = (uint64_t)backlog;
    }
}

static void read_counts(Rows *rows, Arena *arena, Drain *drain)
{
    drain->stored_count = (uint64_t)rows_int(rows);
    drain->duplicate_count = (uint64_t)rows_int(rows);
    drain->expired_count = (uint64_t)rows_int(rows);
    drain->unknown_origin_count = (uint64_t)rows_int(rows);
    drain->only_expired = drain->stored_count > 0 && drain->expired_count == drain->stored_count;
    int64_t last_letter_us = rows_time(rows);
    if (last_letter_us != 0)
        drain->last_letter_time = timestamp_new(arena, last_letter_us);
}

bool drains_read(Db *db, Drain **drains, size_t count, Arena *arena, Error *err)
{
    DbTable names = {.arena = arena};
    for (size_t i = 0; i < count; i++) {
        drains[i]->state = DRAIN_STATE__DRAIN_STATE_STOPPED;
        db_table_add(&names, DB_VALUES(db_text(drains[i]->broker), db_text(drains[i]->queue)));
    }
    g_autoptr(Rows) rows = NULL;
    if (count == 0)
        return true;
    if (!db_query(db, sql_drain_get, db_table_values(&names, DB_VALUES(db_int(SILENCE_US))), &rows,
                  err))
        return error_wrap(err, "reading the state of the drains");
    while (rows_next(rows)) {
        Drain *drain = drains[rows_int(rows)];
        read_state(rows, arena, drain);
        read_counts(rows, arena, drain);
    }
    return true;
}

Drain *drain_named(Arena *arena, const char *broker, const char *queue)
{
    Drain *drain = PROTO_NEW(arena, drain);
    drain->broker = broker;
    drain->queue = queue;
    return drain;
}

bool drain_get(Db *db, const char *broker, const char *queue, Arena *arena, Drain **out, Error *err)
{
    Drain *drain = drain_named(arena, broker, queue);
    if (!drains_read(db, &drain, 1, arena, err))
        return false;
    *out = drain;
    return true;
}

static bool is_taken_by(const BrokerConfig *broker, const DrainConfig *pattern, const char *queue)
{
    g_autoptr(Arena) arena = arena_new();
    const DrainConfig *drain = config_drain(arena, broker, queue);
    return drain && drain->pattern == pattern->from;
}

/* Adds the queues that replicas drain for a pattern; or the pattern, when there are none. */
static bool add_found(Db *db, const BrokerConfig *broker, const DrainConfig *pattern, Arena *arena,
                      TextList *names, Error *err)
{
    g_autoptr(Rows) rows = NULL;
    if (!db_query(db, sql_drains_found, DB_VALUES(db_text(broker->name), db_int(SILENCE_US)), &rows,
                  err))
        return false;
    size_t count_before = names->count;
    while (rows_next(rows)) {
        const char *queue = rows_text(rows, arena);
        if (is_taken_by(broker, pattern, queue))
            ARENA_APPEND(arena, names->items, names->count, queue);
    }
    if (names->count == count_before)
        ARENA_APPEND(arena, names->items, names->count, pattern->from);
    return true;
}

static bool name_drains(Db *db, const BrokerConfig *broker, Arena *arena, TextList *names,
                        Error *err)
{
    for (size_t i = 0; i < broker->drains.count; i++) {
        const DrainConfig *drain = &broker->drains.items[i];
        if (!drain->is_pattern)
            ARENA_APPEND(arena, names->items, names->count, drain->from);
        else if (!add_found(db, broker, drain, arena, names, err))
            return false;
    }
    return true;
}

bool drains_list(Db *db, const Config *config, Arena *arena, Drain ***out, size_t *count,
                 Error *err)
{
    Drain **drains = NULL;
    size_t listed = 0;
    for (size_t b = 0; b < config->brokers.count; b++) {
        const BrokerConfig *broker = &config->brokers.items[b];
        TextList names = {0};
        if (!name_drains(db, broker, arena, &names, err))
            return false;
        for (size_t d = 0; d < names.count; d++)
            ARENA_APPEND(arena, drains, listed, drain_named(arena, broker->name, names.items[d]));
    }
    if (!drains_read(db, drains, listed, arena, err))
        return false;
    *out = drains;
    *count = listed;
    return true;
}

static StreamPosition read_position(Rows *rows)
{
    StreamPosition position;
    position.generation = rows_int(rows);
    position.offset = rows_int(rows);
    position.digest = rows_id(rows);
    return position;
}

bool drain_positions_load(Db *db, const char *broker, TextList queues, Arena *arena,
                          StreamPosition **out, Error *err)
{
    DbArray *names = db_array_new(arena, db_text(""));
    for (size_t i = 0; i < queues.count; i++)
        db_array_add(names, db_text(queues.items[i]));
    g_autoptr(Rows) rows = NULL;
    if (!db_query(db, sql_drain_positions, DB_VALUES(db_text(broker), db_array(names)), &rows, err))
        return false;
    StreamPosition *position = *out = ARENA_NEW(arena, StreamPosition, queues.count);
    for (; rows_next(rows); position++)
        *position = read_position(rows);
    return true;
}

bool drain_memory_load(Db *db, const char *broker, const char *queue, Arena *arena,
                       DrainMemory *out, Error *err)
{
    g_autoptr(Rows) rows = NULL;
    if (!db_query(db, sql_drain_memory, DB_VALUES(db_text(broker), db_text(queue)), &rows, err))
        return false;
    if (rows_count(rows) == 0)
        return error_set(err, ERROR_CORRUPT, "the table store_identity is empty");
    *out = (DrainMemory){0};
    while (rows_next(rows)) {
        out->store = rows_id(rows);
        out->position = read_position(rows);
        const char *past = rows_text(rows, arena);
        if (*past)
            ARENA_APPEND(arena, out->past_drains, out->past_drain_count, past);
    }
    return true;
}

/* It commits by itself: if a failover loses it, messages are read again and recognised. */
bool drain_names(Db *db, const char *broker, Arena *arena, TextList *out, Error *err)
{
    g_autoptr(Rows) rows = NULL;
    if (!db_query(db, sql_drain_names, DB_VALUES(db_text(broker)), &rows, err))
        return false;
    *out = (TextList){0};
    while (rows_next(rows))
        ARENA_APPEND(arena, out->items, out->count, rows_text(rows, arena));
    return true;
}

bool drain_position_save(Db *db, const char *broker, const char *queue, StreamPosition position,
                         Error *err)
{
    g_autoptr(Rows) newer = NULL;
    if (!db_query(db, sql_drain_position_save,
                  DB_VALUES(db_text(broker), db_text(queue), db_int(position.generation),
                            db_int(position.offset), db_id(position.digest)),
                  &newer, err))
        return error_wrap(err, "saving the position in stream %s", queue);
    return rows_count(newer) == 0 ||
           error_set(err, ERROR_CONFLICT, "stream %s was deleted and made anew", queue);
}
