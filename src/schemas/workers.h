/* schemas/workers.h: the keeper's state, and its threads: one that loads from the store, and one
 * for each registry. So a registry that hangs holds up nothing else. Only for files in schemas/. */
#pragma once
#include "base/thread.h"
#include "schemas/cache.h"
#include "schemas/keeper.h"

#include <stdatomic.h>

/* One registry. Of several entries with its address, the first gives the login. It lasts until dlo
 * stops, even when a reload drops the registry. */
typedef struct {
    Keeper *keeper;
    const char *address;
    int64_t hash;
    pthread_t thread;

    const Registry *registry; /* In the keeper's `logins`. NULL while the config lacks it. */
    pthread_cond_t has_work;
    unsigned failures; /* In a row. While there are any, nobody waits for it. */
    Error problem;
    int64_t waits_paid_us; /* Each wait for it moves this on. */
} Fetcher;

struct Keeper {
    Arena *arena;
    Store *store;
    Metrics *metrics;
    pthread_t loader;
    atomic_bool stopping;
    atomic_uint_fast64_t gains;

    pthread_mutex_t mutex; /* For what follows, and the second half of each fetcher. */
    pthread_cond_t has_loads;
    pthread_cond_t has_news;
    GPtrArray *fetchers;
    Arena *logins;
    SchemaCache cache;
    GHashTable *origins; /* Those that have kept schemas. */
};

void *loader_run(void *keeper);
void *fetcher_run(void *argument); /* A Fetcher. */
/* With the lock held. NULL when no config has had such a registry. */
Fetcher *fetcher_with_hash(const Keeper *keeper, int64_t hash);
Registry *registry_copy(Arena *arena, const Registry *registry);
/* With the lock held. It is put off while the entry rests. */
void fetcher_ask(Fetcher *fetcher, CacheEntry *entry, int64_t due_us);
