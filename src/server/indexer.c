/* server/indexer.c: going through the letters that await a schema also asks for it, which is how a
 * fetch survives a restart. */
#include "server/indexer.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/thread.h"
#include "store/letters/business_keys.h"
#include "store/letters/reindex.h"

#define IDLE_REST_US (2 * SECOND_US)
#define BUSY_REST_US (100 * MILLISECOND_US)
#define WORK_US (500 * MILLISECOND_US)
enum {
    /* While no schema comes, the letters that await one take a part in this many of the time. */
    AWAITING_SHARE = 20
};

/* One round of the blocks in which letters await a schema, the latest first. */
typedef struct {
    Arena *arena; /* NULL between rounds. */
    IdList blocks;
    Id listed_to;
    int64_t began_us;
    int64_t next_us;
    uint64_t gains; /* The keeper's, when it began. */
} Round;

struct Indexer {
    LiveConfig *live;
    uint64_t registered; /* The generation of the config whose keys it last registered. */
    Store *store;
    Keeper *keeper;
    Round round;
    Signal stop;
    pthread_t thread;
};

static bool list_more_blocks(Round *round, Db *db, Error *err)
{
    arena_free(round->arena);
    round->arena = arena_new();
    if (!reindex_list_awaiting(db, round->listed_to, round->arena, &round->blocks, err))
        return false;
    if (round->blocks.count > 0) {
        round->listed_to = round->blocks.items[round->blocks.count - 1];
        return true;
    }
    g_clear_pointer(&round->arena, arena_free);
    round->next_us = round->began_us + AWAITING_SHARE * (clock_steady_us() - round->began_us);
    return true;
}

static bool index_awaiting(Indexer *indexer, const BusinessKeys *keys, Db *db, bool *more,
                           Error *err)
{
    Round *round = &indexer->round;
    int64_t now_us = clock_steady_us();
    uint64_t gains = keeper_gains(indexer->keeper);
    *more = round->arena || now_us >= round->next_us || gains != round->gains;
    if (!*more)
        return true;
    if (!round->arena)
        *round = (Round){.listed_to = id_ceiling(), .began_us = now_us, .gains = gains};
    bool done = round->blocks.count > 0 ? reindex_blocks(db, keys, &round->blocks, err)
                                        : list_more_blocks(round, db, err);
    *more = round->arena != NULL;
    return done;
}

static bool work_a_while(Indexer *indexer, bool *more, Error *err)
{
    g_autoptr(HeldConfig) held = live_config_hold(indexer->live);
    const BusinessKeys *keys = &held->config->keys;
    if (keys->count == 0 && held->config->decoders.count == 0)
        return true;
    g_autoptr(Db) db = NULL;
    int64_t until_us = clock_steady_us() + WORK_US;
    bool has_awaiting = true;
    bool has_earlier = true;
    if (!store_acquire(indexer->store, &db, err) ||
        (indexer->registered != held->generation && !business_keys_register_late(db, keys, err)))
        return false;
    indexer->registered = held->generation;
    do {
        if ((has_awaiting && !index_awaiting(indexer, keys, db, &has_awaiting, err)) ||
            (has_earlier && !reindex_earlier_letters(db, keys, &has_earlier, err)))
            return false;
        *more = has_awaiting || has_earlier;
    } while (*more && clock_steady_us() < until_us && !signal_is_raised(&indexer->stop));
    return true;
}

static void *run(void *argument)
{
    Indexer *indexer = argument;
    bool is_busy = false;
    do {
        Error err;
        bool more = false;
        bool worked = work_a_while(indexer, &more, &err);
        if (!worked && err.code != ERROR_UNAVAILABLE)
            log_warn("indexing keys failed", LOG_TEXT("error", err.message));
        is_busy = worked && more;
    } while (!signal_wait(&indexer->stop, is_busy ? BUSY_REST_US : IDLE_REST_US));
    return NULL;
}

Indexer *indexer_start(LiveConfig *live, Store *store, Keeper *keeper)
{
    Indexer *indexer = g_new(Indexer, 1);
    *indexer = (Indexer){.live = live, .store = store, .keeper = keeper, .stop = SIGNAL_INIT};
    indexer->thread = thread_start("indexer", run, indexer);
    return indexer;
}

void indexer_stop(Indexer *indexer)
{
    if (!indexer)
        return;
    signal_raise(&indexer->stop);
    pthread_join(indexer->thread, NULL);
    arena_free(indexer->round.arena);
    g_free(indexer);
}
