/* store/intake/drains.h: the health of drains, which each replica reports and any can tell, and
 * what they need to remember. */
#pragma once
#include "base/clock.h"
#include "base/id.h"
#include "config/config.h"
#include "dlo/v1/status_service.pb-c.h"
#include "letter/drain_memory.h"
#include "store/store.h"

/* A replica reports at least this often. After four times as long, its drains read as down. */
#define DRAIN_BEAT_US (5 * SECOND_US)

typedef struct {
    int64_t stored;
    int64_t duplicates;
    int64_t expired;
    int64_t unknown_origin;
} DrainCounts;

/* What one replica says of one drain. */
typedef struct {
    const char *broker;
    const char *queue;
    DrainState state;
    Error last_error;
    char warnings[1024]; /* One a line. */
    int64_t backlog;     /* -1 when it is not known. */
    int64_t consumers;   /* dlo's own among them; -1 when it is not known. */
    DrainCounts counts;  /* Since its previous beat. */
} DrainHeartbeat;

/* In one statement. There is at least one, and no two of one drain. */
MUST_USE bool drain_beats_write(Db *db, Id replica, const DrainHeartbeat *beats, size_t count,
                                Error *err);

Drain *drain_named(Arena *arena, const char *broker, const char *queue);
/* Fills in such drains, in one query. */
MUST_USE bool drains_read(Db *db, Drain **drains, size_t count, Arena *arena, Error *err);
/* `queue` is a DrainConfig's `from`. A drain that has never run is stopped. */
MUST_USE bool drain_get(Db *db, const char *broker, const char *queue, Arena *arena, Drain **out,
                        Error *err);
/* Every drain of the config, in its order. A pattern gives the queues that were found for it. */
MUST_USE bool drains_list(Db *db, const Config *config, Arena *arena, Drain ***out, size_t *count,
                          Error *err);
/* The names of a broker's drains that any replica has told of, whatever its config. */
MUST_USE bool drain_names(Db *db, const char *broker, Arena *arena, TextList *out, Error *err);

MUST_USE bool drain_memory_load(Db *db, const char *broker, const char *queue, Arena *arena,
                                DrainMemory *out, Error *err);
/* One for each queue, in `arena`. */
MUST_USE bool drain_positions_load(Db *db, const char *broker, TextList queues, Arena *arena,
                                   StreamPosition **out, Error *err);
/* Only once the letters up to it are committed. Fails with ERROR_CONFLICT when another replica has
 * found the stream to be made anew. */
MUST_USE bool drain_position_save(Db *db, const char *broker, const char *queue,
                                  StreamPosition position, Error *err);
