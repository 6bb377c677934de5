/* schemas/keeper.c: answers from memory, and tells the workers what is missing or may be stale. */
#include "base/clock.h"
#include "base/digest.h"
#include "schemas/registry.h"
#include "schemas/workers.h"

#include <inttypes.h>
#include <string.h>

enum {
    PRELOADED_MAX = 256,
    /* Readers wait for a registry for at most one part in this many of the time. */
    WAITING_SHARE = 10,
    /* In the place of a registry, for a schema that a letter brought along. */
    CARRIED = -1
};
#define LOAD_WAIT_US (5 * SECOND_US)
#define FETCH_WAIT_US (3 * SECOND_US)
#define RELOAD_US SECOND_US
/* A kept schema is checked once its arrivals pause: a few times at once, but no more often than
 * once in CHECK_US in the long run. */
#define CHECK_US (10 * SECOND_US)
#define CHECK_BURST_US (3 * CHECK_US)
#define ARRIVALS_PAUSE_US (200 * MILLISECOND_US)

/* The finder's context, in the arena of one config. */
typedef struct {
    Keeper *keeper;
    const Decoders *decoders;
    Fetcher **fetchers; /* For each decoder, or NULL. */
} Binding;

/* One call of the finder. */
typedef struct {
    Keeper *keeper;
    Fetcher *fetcher; /* NULL when the letter has no registry. */
    CacheEntry *entry;
    int64_t letter_us;
} Asking;

static bool give(const Meaning *meaning, Schema **out, Error *err)
{
    if (!meaning->schema)
        return error_set(err, ERROR_INVALID, "%s", meaning->problem);
    *out = schema_hold(meaning->schema);
    return true;
}

/* It holds for that letter alone, so that no import changes how other letters are read. */
static bool find_carried(Keeper *keeper, const BodySchema *source, Schema **out, Error *err)
{
    KeptSchema carried = {.digest = schema_digest(source), .source = source};
    SchemaKey key = {.registry = CARRIED};
    memcpy(&key, &carried.digest, sizeof carried.digest);
    LOCK(&keeper->mutex);
    CacheEntry *entry = cache_use(&keeper->cache, key);
    if (entry->meanings.count == 0) {
        entry->users++;
        pthread_mutex_unlock(&keeper->mutex);
        Meanings compiled = meanings_compile((KeptSchemas){&carried, 1}, (Meanings){0});
        pthread_mutex_lock(&keeper->mutex);
        cache_set_meanings(&keeper->cache, entry, compiled);
        entry->users--;
    }
    return give(entry->meanings.items, out, err);
}

static void want_load(Keeper *keeper, CacheEntry *entry)
{
    entry->wants_load = true;
    pthread_cond_signal(&keeper->has_loads);
}

/* Another replica may have kept a schema that this one lacks, or a new one for a recent letter. */
static bool needs_load(const Asking *asking, bool may_wait, int64_t now_us)
{
    const CacheEntry *entry = asking->entry;
    if (entry->loaded_us == 0)
        return true;
    if (now_us < entry->loaded_us + RELOAD_US)
        return false;
    bool may_be_stale = entry->meanings.count == 0 || asking->letter_us > entry->loaded_for_us;
    return entry->loaded_for_us == 0 || (may_wait && may_be_stale);
}

/* A registry that was reset may have given the id to another schema. Only asking again tells. */
static void check_for_arrival(const Asking *asking, int64_t now_us)
{
    CacheEntry *entry = asking->entry;
    if (entry->first_unchecked_us == 0) {
        entry->first_unchecked_us = asking->letter_us;
        entry->checks_paid_us = MAX(entry->checks_paid_us, now_us - CHECK_BURST_US) + CHECK_US;
    }
    int64_t waited_us = asking->letter_us - entry->first_unchecked_us;
    int64_t pause_ends_us = now_us + MIN(ARRIVALS_PAUSE_US, CHECK_US - waited_us);
    entry->checks_paid_us = MIN(entry->checks_paid_us, now_us + CHECK_US);
    fetcher_ask(asking->fetcher, entry, MAX(pause_ends_us, entry->checks_paid_us));
}

static void ask_workers(const Asking *asking, const SchemaRequest *request)
{
    CacheEntry *entry = asking->entry;
    int64_t now_us = clock_steady_us();
    bool is_arrival = !request->letter->receive_time;
    if (needs_load(asking, request->may_wait, now_us))
        want_load(asking->keeper, entry);
    if (!asking->fetcher)
        return;
    if (is_arrival && (entry->meanings.count > 0 || entry->loaded_for_us == 0))
        check_for_arrival(asking, now_us);
    else if (entry->meanings.count == 0 && !entry->wants_load && !entry->is_fetching)
        fetcher_ask(asking->fetcher, entry, now_us);
}

static bool is_worth_waiting(const Asking *asking)
{
    const CacheEntry *entry = asking->entry;
    return entry->meanings.count == 0 && asking->fetcher->failures == 0 &&
           asking->fetcher->registry && !atomic_load(&asking->keeper->stopping) &&
           (entry->is_fetching ||
            (entry->fetch_due_us != 0 && entry->fetch_due_us <= clock_steady_us()));
}

/* All readers draw on one allowance, so a slow registry costs a scan one wait and no more. */
static void await_fetch(const Asking *asking)
{
    Keeper *keeper = asking->keeper;
    Fetcher *fetcher = asking->fetcher;
    int64_t began_us = clock_steady_us();
    int64_t paid_us = MAX(fetcher->waits_paid_us, began_us - WAITING_SHARE * FETCH_WAIT_US);
    int64_t allowed_us = (began_us - paid_us) / WAITING_SHARE;
    if (allowed_us < FETCH_WAIT_US / 10 || !is_worth_waiting(asking))
        return;
    while (is_worth_waiting(asking) &&
           condition_wait_until(&keeper->has_news, &keeper->mutex, began_us + allowed_us)) {
    }
    int64_t waited_us = MIN(clock_steady_us() - began_us, allowed_us);
    fetcher->waits_paid_us = MAX(fetcher->waits_paid_us, paid_us + WAITING_SHARE * waited_us);
}

static void await_workers(const Asking *asking)
{
    Keeper *keeper = asking->keeper;
    int64_t deadline_us = clock_steady_us() + LOAD_WAIT_US;
    asking->entry->users++;
    while (asking->entry->wants_load && !atomic_load(&keeper->stopping) &&
           condition_wait_until(&keeper->has_news, &keeper->mutex, deadline_us)) {
    }
    if (asking->fetcher)
        await_fetch(asking);
    asking->entry->users--;
}

static bool explain_lack(const Asking *asking, Error *err)
{
    const CacheEntry *entry = asking->entry;
    const Fetcher *fetcher = asking->fetcher;
    if (entry->problem.code && entry->loaded_for_us != 0)
        *err = entry->problem;
    else if (fetcher && fetcher->failures > 0)
        *err = fetcher->problem;
    else if (fetcher || entry->loaded_for_us == 0)
        error_set(err, ERROR_UNAVAILABLE, "it has not answered yet");
    else
        error_set(err, ERROR_NOT_FOUND, "it does not have it");
    return false;
}

static Fetcher *fetcher_of(const Binding *binding, const Registry *registry)
{
    for (size_t i = 0; i < binding->decoders->count; i++)
        if (registry == &binding->decoders->items[i].registry)
            return binding->fetchers[i];
    g_assert(!registry);
    return NULL;
}

static bool find_kept(Asking *asking, const SchemaRequest *request, Schema **out, Error *err)
{
    Keeper *keeper = asking->keeper;
    SchemaKey key = {schema_origin_of(request->letter), request->id,
                     asking->fetcher ? asking->fetcher->hash : 0};
    LOCK(&keeper->mutex);
    /* Any binary body may begin with a zero, and must not cost a query. */
    if (!asking->fetcher && !g_hash_table_contains(keeper->origins, &key.origin))
        return error_set(err, ERROR_NOT_FOUND, "it has none for this queue");
    asking->entry = cache_use(&keeper->cache, key);
    ask_workers(asking, request);
    if (request->may_wait)
        await_workers(asking);
    const Meaning *meaning = meaning_at(asking->entry->meanings, asking->letter_us);
    return meaning ? give(meaning, out, err) : explain_lack(asking, err);
}

static bool find(void *context, const SchemaRequest *request, Schema **out, Error *err)
{
    const Binding *binding = context;
    const Letter *letter = request->letter;
    if (letter->body_schema)
        return find_carried(binding->keeper, letter->body_schema, out, err) ||
               error_wrap(err, "the schema that came with it");
    Asking asking = {binding->keeper, fetcher_of(binding, request->registry),
                     .letter_us = letter->receive_time ? timestamp_to_us(letter->receive_time)
                                                       : clock_now_us()};
    return find_kept(&asking, request, out, err) ||
           error_wrap(err, "schema %" PRIu32 " from %s%s", request->id,
                      asking.fetcher ? "the registry " : "the store",
                      asking.fetcher ? asking.fetcher->address : "");
}

static Fetcher *use_registry(Keeper *keeper, const Registry *registry)
{
    const char *address = registry_address(keeper->logins, registry);
    int64_t hash = digest_int64(DIGEST_OF(bytes_of_string(address)));
    Fetcher *fetcher = fetcher_with_hash(keeper, hash);
    if (!fetcher) {
        fetcher = ARENA_NEW(keeper->arena, Fetcher, 1);
        *fetcher = (Fetcher){keeper, arena_strdup(keeper->arena, address), hash,
                             .has_work = PTHREAD_COND_INITIALIZER, .waits_paid_us = INT64_MIN};
        g_ptr_array_add(keeper->fetchers, fetcher);
        fetcher->thread = thread_start("registry", fetcher_run, fetcher);
    }
    if (!fetcher->registry)
        fetcher->registry = registry_copy(keeper->logins, registry);
    pthread_cond_signal(&fetcher->has_work);
    return fetcher;
}

void keeper_follow(Keeper *keeper, Arena *arena, Decoders *decoders)
{
    Binding *binding = ARENA_NEW(arena, Binding, 1);
    *binding = (Binding){keeper, decoders, ARENA_NEW(arena, Fetcher *, decoders->count)};
    decoders->find_schema = find;
    decoders->context = binding;
    LOCK(&keeper->mutex);
    for (guint i = 0; i < keeper->fetchers->len; i++)
        ((Fetcher *)keeper->fetchers->pdata[i])->registry = NULL;
    arena_free(keeper->logins);
    keeper->logins = arena_new();
    for (size_t i = 0; i < decoders->count; i++)
        if (decoders->items[i].registry.url)
            binding->fetchers[i] = use_registry(keeper, &decoders->items[i].registry);
}

/* So that the first letters after a restart are read as they arrive. */
static void preload(Keeper *keeper, const ListedSchema *listed, size_t count)
{
    LOCK(&keeper->mutex);
    for (size_t i = 0; i < count; i++) {
        SchemaKey key = listed[i].key;
        g_hash_table_add(keeper->origins, g_memdup2(&key.origin, sizeof key.origin));
        if (listed[i].is_recent && fetcher_with_hash(keeper, key.registry))
            want_load(keeper, cache_use(&keeper->cache, key));
    }
}

bool keeper_start(Arena *arena, Decoders *decoders, Store *store, Metrics *metrics, Keeper **out,
                  Error *err)
{
    g_autoptr(Arena) scratch = arena_new();
    g_autoptr(Db) db = NULL;
    ListedSchema *listed = NULL;
    size_t listed_count = 0;
    if (!store_acquire(store, &db, err) ||
        !kept_schemas_list(db, PRELOADED_MAX, scratch, &listed, &listed_count, err))
        return false;
    Arena *own = arena_new();
    Keeper *keeper = *out = ARENA_NEW(own, Keeper, 1);
    *keeper = (Keeper){.arena = own,
                       .metrics = metrics,
                       .store = store,
                       .fetchers = g_ptr_array_new(),
                       .mutex = PTHREAD_MUTEX_INITIALIZER,
                       .has_loads = PTHREAD_COND_INITIALIZER,
                       .has_news = PTHREAD_COND_INITIALIZER,
                       .cache = cache_new(),
                       .origins = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL)};
    keeper_follow(keeper, arena, decoders);
    preload(keeper, listed, listed_count);
    keeper->loader = thread_start("schemas", loader_run, keeper);
    return true;
}

void keeper_interrupt(Keeper *keeper)
{
    LOCK(&keeper->mutex);
    atomic_store(&keeper->stopping, true);
    pthread_cond_broadcast(&keeper->has_news);
    pthread_cond_signal(&keeper->has_loads);
    for (guint i = 0; i < keeper->fetchers->len; i++)
        pthread_cond_signal(&((Fetcher *)keeper->fetchers->pdata[i])->has_work);
}

void keeper_stop(Keeper *keeper)
{
    keeper_interrupt(keeper);
    pthread_join(keeper->loader, NULL);
    for (guint i = 0; i < keeper->fetchers->len; i++)
        pthread_join(((Fetcher *)keeper->fetchers->pdata[i])->thread, NULL);
    g_ptr_array_unref(keeper->fetchers);
    arena_free(keeper->logins);
    cache_clear(&keeper->cache);
    g_hash_table_unref(keeper->origins);
    arena_free(keeper->arena);
}

uint64_t keeper_gains(Keeper *keeper)
{
    return atomic_load(&keeper->gains);
}
