/* schemas/workers.c: each thread takes the entry that was used last among those that need it, so a
 * flood of ids that mean nothing does not starve one that letters keep naming. */
#include "schemas/workers.h"

#include "base/clock.h"
#include "base/log.h"
#include "schemas/registry.h"

#define FETCH_TIMEOUT_US (15 * SECOND_US)
#define STORE_TIMEOUT_US (5 * SECOND_US)
#define FIRST_PAUSE_US (250 * MILLISECOND_US)
#define LONGEST_PAUSE_US (4 * SECOND_US)
/* Before a registry is asked again for what it does not have. */
#define LONGEST_REST_US MINUTE_US
/* By then every replica has checked the schemas of its arrivals, and kept what has changed. */
#define SETTLED_US (30 * SECOND_US)

static const Metric fetches = {"dlo_schema_fetches_total", METRIC_COUNTER,
                               "Requests for a schema, by registry and outcome.",
                               .labels = {"registry", "outcome"}};

/* One entry's work, which is done without the lock. */
typedef struct {
    Keeper *keeper;
    CacheEntry *entry;
    SchemaKey key;
    int64_t began_us; /* On the wall clock. */
    int64_t since_us; /* For a schema that turns out to be new. */
    Meanings meanings;
    bool has_loaded;
    /* Copies, since a reload may change these meanwhile. */
    Arena *arena;
    Numbers others;           /* The hashes of the config's other registries. */
    const Registry *registry; /* For a fetch. */
} Task;

static const char *copy_if_set(Arena *arena, const char *text)
{
    return text ? arena_strdup(arena, text) : NULL;
}

Registry *registry_copy(Arena *arena, const Registry *registry)
{
    Registry copy = {
        copy_if_set(arena, registry->url),       copy_if_set(arena, registry->user),
        copy_if_set(arena, registry->password),  copy_if_set(arena, registry->ca_file),
        copy_if_set(arena, registry->cert_file), copy_if_set(arena, registry->key_file)};
    return arena_copy(arena, &copy, sizeof copy);
}

static Task task_begin(Keeper *keeper, CacheEntry *entry)
{
    entry->users++;
    Task task = {keeper,
                 entry,
                 entry->key,
                 clock_now_us(),
                 .meanings = meanings_copy(entry->meanings),
                 .arena = arena_new()};
    const Fetcher *own = fetcher_with_hash(keeper, task.key.registry);
    for (guint i = 0; own && i < keeper->fetchers->len; i++) {
        const Fetcher *other = keeper->fetchers->pdata[i];
        if (other != own && other->registry)
            ARENA_APPEND(task.arena, task.others.items, task.others.count, other->hash);
    }
    return task;
}

/* Of two loads that overlap, the one that found more is the later. */
static void task_end(Task *task)
{
    Keeper *keeper = task->keeper;
    CacheEntry *entry = task->entry;
    if (task->meanings.count > 0 && entry->meanings.count == 0) {
        g_hash_table_add(keeper->origins, g_memdup2(&task->key.origin, sizeof(int64_t)));
        atomic_fetch_add(&keeper->gains, 1);
    }
    if (task->has_loaded)
        entry->loaded_for_us = task->began_us - SETTLED_US;
    if (task->meanings.count >= entry->meanings.count)
        cache_set_meanings(&keeper->cache, entry, task->meanings);
    else
        meanings_clear(&task->meanings);
    arena_free(task->arena);
    entry->users--;
    pthread_cond_broadcast(&keeper->has_news);
}

Fetcher *fetcher_with_hash(const Keeper *keeper, int64_t hash)
{
    for (guint i = 0; i < keeper->fetchers->len; i++)
        if (((Fetcher *)keeper->fetchers->pdata[i])->hash == hash)
            return keeper->fetchers->pdata[i];
    return NULL;
}

void fetcher_ask(Fetcher *fetcher, CacheEntry *entry, int64_t due_us)
{
    due_us = MAX(due_us, entry->rests_until_us);
    if (entry->fetch_due_us == 0 || due_us < entry->fetch_due_us)
        pthread_cond_signal(&fetcher->has_work);
    entry->fetch_due_us = due_us;
}

static bool load(Task *task, Db *db, Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    KeptSchemas kept;
    if (!kept_schemas_load(db, task->key, task->others, arena, &kept, err))
        return false;
    g_auto(Meanings) known = task->meanings;
    task->meanings = meanings_compile(kept, known);
    task->has_loaded = true;
    return true;
}

/* Outside the pool's limit, since searches hold their connections while they wait for this. */
static bool connect_store(const Task *task, Db **db, Error *err)
{
    return store_acquire_reserved(task->keeper->store, STORE_TIMEOUT_US, db, err);
}

static bool take_load(Keeper *keeper, Task *task)
{
    LOCK(&keeper->mutex);
    while (!atomic_load(&keeper->stopping)) {
        for (const GList *link = keeper->cache.by_use.head; link; link = link->next) {
            if (((CacheEntry *)link->data)->wants_load) {
                *task = task_begin(keeper, link->data);
                return true;
            }
        }
        pthread_cond_wait(&keeper->has_loads, &keeper->mutex);
    }
    return false;
}

static void end_load(Task *task)
{
    LOCK(&task->keeper->mutex);
    CacheEntry *entry = task->entry;
    Fetcher *fetcher = fetcher_with_hash(task->keeper, task->key.registry);
    entry->wants_load = false;
    entry->loaded_us = clock_steady_us();
    task_end(task);
    if (fetcher && entry->meanings.count == 0 && !entry->is_fetching)
        fetcher_ask(fetcher, entry, entry->loaded_us);
}

void *loader_run(void *keeper)
{
    for (Task task; take_load(keeper, &task);) {
        g_autoptr(Db) db = NULL;
        Error err;
        if (!(connect_store(&task, &db, &err) && load(&task, db, &err)) &&
            err.code != ERROR_UNAVAILABLE)
            log_warn("cannot load a kept schema", LOG_NUMBER("id", task.key.id),
                     LOG_TEXT("error", err.message));
        end_load(&task);
    }
    return NULL;
}

static bool is_known(const Task *task, const KeptSchema *fetched)
{
    const Meaning *meaning = meaning_at(task->meanings, fetched->since_us);
    return meaning && id_equal(meaning->digest, fetched->digest);
}

/* A schema is used only once it is committed. */
static bool keep(Task *task, const Fetcher *fetcher, const BodySchema *source, Error *err)
{
    g_autoptr(Db) db = NULL;
    KeptSchema fetched = {task->since_us, schema_digest(source), source};
    if (is_known(task, &fetched))
        return true;
    if (!connect_store(task, &db, err) || !load(task, db, err))
        return false;
    if (is_known(task, &fetched))
        return true;
    bool replaces = task->meanings.count > 0;
    if (!kept_schema_add(db, task->key, &fetched, replaces, err))
        return false;
    if (replaces)
        log_warn("a registry has given an id to another schema; earlier letters keep the old one",
                 LOG_TEXT("registry", fetcher->address), LOG_NUMBER("id", task->key.id));
    return load(task, db, err);
}

static bool fetch(Task *task, const Fetcher *fetcher, const RegistryClient *client, Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    BodySchema *source = NULL;
    bool fetched = registry_fetch(client, (uint32_t)task->key.id, arena, &source, err);
    const char *outcome = fetched                        ? "fetched"
                          : err->code == ERROR_NOT_FOUND ? "missing"
                          : err->code == ERROR_INVALID   ? "unusable"
                                                         : "failed";
    metrics_add(task->keeper->metrics, &fetches, LABELS(fetcher->address, outcome), 1);
    if (!fetched || keep(task, fetcher, source, err))
        return fetched;
    err->code = ERROR_UNAVAILABLE;
    return error_wrap(err, "keeping its answer");
}

/* NULL when none is due. `*next_us` is then lowered to when one will be. */
static CacheEntry *due_entry(const Fetcher *fetcher, int64_t now_us, int64_t *next_us)
{
    for (const GList *link = fetcher->keeper->cache.by_use.head; link; link = link->next) {
        CacheEntry *entry = link->data;
        if (entry->key.registry != fetcher->hash || entry->fetch_due_us == 0)
            continue;
        if (entry->fetch_due_us <= now_us)
            return entry;
        *next_us = MIN(*next_us, entry->fetch_due_us);
    }
    return NULL;
}

static bool take_fetch(Fetcher *fetcher, int64_t not_before_us, Task *task)
{
    Keeper *keeper = fetcher->keeper;
    LOCK(&keeper->mutex);
    while (!atomic_load(&keeper->stopping)) {
        int64_t now_us = clock_steady_us();
        int64_t next_us = now_us < not_before_us ? not_before_us : now_us + HOUR_US;
        CacheEntry *entry = now_us < not_before_us || !fetcher->registry
                                ? NULL
                                : due_entry(fetcher, now_us, &next_us);
        if (!entry) {
            condition_wait_until(&fetcher->has_work, &keeper->mutex, next_us);
            continue;
        }
        *task = task_begin(keeper, entry);
        task->registry = registry_copy(task->arena, fetcher->registry);
        task->since_us = entry->first_unchecked_us ? entry->first_unchecked_us : task->began_us;
        entry->first_unchecked_us = entry->fetch_due_us = 0;
        entry->is_fetching = true;
        return true;
    }
    return false;
}

/* Logs only the changes. Gives how long the registry is left alone. */
static int64_t note_health(Fetcher *fetcher, const Error *trouble)
{
    if (trouble && fetcher->failures == 0 && !atomic_load(&fetcher->keeper->stopping))
        log_warn("cannot fetch schemas", LOG_TEXT("registry", fetcher->address),
                 LOG_TEXT("error", trouble->message));
    if (!trouble && fetcher->failures > 0)
        log_info("fetching schemas again", LOG_TEXT("registry", fetcher->address));
    fetcher->failures = trouble ? fetcher->failures + 1 : 0;
    if (!trouble)
        return 0;
    fetcher->problem = *trouble;
    return backoff_us(fetcher->failures, FIRST_PAUSE_US, LONGEST_PAUSE_US);
}

/* Gives the time before which no other fetch begins. The entry that failed rests for longer than
 * that, so that the others get their turn. */
static int64_t end_fetch(Task *task, Fetcher *fetcher, const Error *failure)
{
    LOCK(&task->keeper->mutex);
    CacheEntry *entry = task->entry;
    int64_t now_us = clock_steady_us();
    bool is_down = failure && failure->code == ERROR_UNAVAILABLE;
    int64_t pause_us = note_health(fetcher, is_down ? failure : NULL);
    task_end(task);
    entry->problem = failure ? *failure : (Error){0};
    bool is_lacking = entry->meanings.count == 0;
    entry->is_fetching = false;
    entry->failures = is_lacking && !is_down ? entry->failures + 1 : 0;
    entry->rests_until_us =
        now_us + (entry->failures > 0 ? backoff_us(entry->failures, SECOND_US, LONGEST_REST_US)
                                      : pause_us + pause_us / 4);
    if (is_lacking && is_down)
        fetcher_ask(fetcher, entry, now_us);
    return now_us + pause_us;
}

void *fetcher_run(void *argument)
{
    Fetcher *fetcher = argument;
    g_autoptr(HttpClient) http = http_client_new();
    int64_t not_before_us = 0;
    for (Task task; take_fetch(fetcher, not_before_us, &task);) {
        RegistryClient client = {task.registry, http, FETCH_TIMEOUT_US, &fetcher->keeper->stopping};
        Error err;
        bool fetched = fetch(&task, fetcher, &client, &err);
        not_before_us = end_fetch(&task, fetcher, fetched ? NULL : &err);
    }
    return NULL;
}
