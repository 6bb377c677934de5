/* archive/archiver.c: queues automatic runs, and does one run at a time under a lease. */
#include "archive/archiver.h"

#include "archive/owner.h"
#include "archive/run.h"
#include "base/clock.h"
#include "base/log.h"
#include "base/thread.h"
#include "protobuf/proto.h"
#include "store/archive/erasure_leftovers.h"
#include "store/archive/retention.h"

#define POLL_US (2 * SECOND_US)
#define LEASE_US (10 * SECOND_US)
#define RENEW_US (2 * SECOND_US)
/* A replica that keeps crashing as it starts should not begin a run each time. */
#define FIRST_CHECK_US MINUTE_US

struct Archiver {
    LiveConfig *live;
    Store *store;
    Backend *backend;
    bool has_thread;
    pthread_t thread;
    Signal wake;
    atomic_bool stopping;
    int64_t reclaim_at_us;
};

typedef struct {
    Archiver *archiver;
    Id lease;
    Signal done;
} Renewer;

Archive archiver_archive(const Archiver *archiver, const Config *config, Db *db)
{
    return (Archive){config, archiver->backend, db};
}

/* A lease that lapses costs only work: every write checks that it is still held. */
static void *keep_lease(void *argument)
{
    Renewer *renewer = argument;
    for (bool done = false; !done;) {
        g_autoptr(Db) db = NULL;
        Error err;
        done = signal_wait(&renewer->done, RENEW_US);
        if (!store_acquire_reserved(renewer->archiver->store, STATEMENT_TIMEOUT_US, &db, &err) ||
            !lease_renew(db, renewer->lease, done ? 0 : LEASE_US, &err))
            log_warn("the archive's lease was not renewed", LOG_TEXT("error", err.message));
    }
    return NULL;
}

static bool may_go_on(void *context, Error *err)
{
    const Archiver *archiver = context;
    return !archiver->stopping || error_set(err, ERROR_CANCELLED, "dlo is stopping");
}

/* A run whose end cannot be recorded is done again. */
static void execute(Archiver *archiver, const Config *config, Db *db, const RunOrder *order)
{
    g_autoptr(Arena) arena = arena_new();
    const char *id = id_format(arena, order->id);
    Archive archive = archiver_archive(archiver, config, db);
    RunReceipt receipt = {.arena = arena};
    Error failure;
    Error err;
    db_set_timeout(db, HOUR_US);
    db_set_watch(db, may_go_on, archiver);
    bool done = run_execute(&archive, order, &receipt, &failure);
    db_rollback(db);
    /* Only an operator's `dlo archive run` takes another store's archive over. */
    if (done && !owner_record(&archive, !order->automatic && order->handled_before_us > 0, &err))
        log_warn("the archive does not name its store", LOG_TEXT("error", err.message));
    if (!done && archiver->stopping)
        return;
    if (!done)
        log_error("an archive run failed", LOG_TEXT("run", id), LOG_TEXT("error", failure.message));
    if (!run_end(db, order, done ? NULL : &failure, receipt.fields, &err))
        log_warn("an archive run will be done again", LOG_TEXT("run", id),
                 LOG_TEXT("error", err.message));
    else if (done)
        log_info("an archive run is done", LOG_TEXT("run", id));
    db_rollback(db);
}

static bool queue_automatic_run(Archive archive, Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    Db *db = archive.db;
    const ArchiveConfig *config = &archive.config->archive;
    RunOrder order = {.id = id_new(clock_now_us()), .actor = "dlo", .note = "", .automatic = true};
    uint64_t total = 0;
    bool wanted = config->url && config->automatic;
    if (wanted)
        run_set_times(&order, config, 0);
    else if (!leftovers_exist(db, &wanted, err))
        return false;
    return !wanted || (run_preview(&archive, &order, arena, PROTO_NEW(arena, run_archive_response),
                                   &total, err) &&
                       run_add(db, &order, total, err));
}

/* Under the same lease as a run, so that a month is rebuilt by one replica at a time. */
static bool reclaim_after_retention(Archiver *archiver, Db *db, Error *err)
{
    int64_t began_us = clock_steady_us();
    Renewer renewer = {.archiver = archiver, .done = SIGNAL_INIT};
    if (began_us < archiver->reclaim_at_us)
        return true;
    if (!retention_lease_take(db, LEASE_US, &renewer.lease, err))
        return false;
    if (!id_is_set(renewer.lease))
        return true;
    pthread_t thread = thread_start("archive lease", keep_lease, &renewer);
    db_set_timeout(db, HOUR_US);
    db_set_watch(db, may_go_on, archiver);
    Error failure;
    if (!retention_reclaim(db, renewer.lease, &failure) && !archiver->stopping)
        log_warn("the disk space of deleted letters is not free yet",
                 LOG_TEXT("error", failure.message));
    db_rollback(db);
    signal_raise(&renewer.done);
    pthread_join(thread, NULL);
    /* Copying months must not become the store's main work. */
    archiver->reclaim_at_us = clock_steady_us() + 5 * (clock_steady_us() - began_us);
    return true;
}

static bool work(Archiver *archiver, int64_t *check_at_us, bool *worked, Error *err)
{
    g_autoptr(HeldConfig) held = live_config_hold(archiver->live);
    int64_t every_us = held->config->archive.every_us;
    /* A reload may have shortened it. */
    *check_at_us = MIN(*check_at_us, clock_steady_us() + every_us);
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(Db) db = NULL;
    RunOrder order;
    if (!store_acquire(archiver->store, &db, err))
        return false;
    if (clock_steady_us() >= *check_at_us) {
        if (!queue_automatic_run(archiver_archive(archiver, held->config, db), err))
            return false;
        *check_at_us = clock_steady_us() + every_us;
    }
    if (!run_start(db, LEASE_US, arena, &order, err))
        return false;
    *worked = id_is_set(order.id);
    if (!*worked)
        return reclaim_after_retention(archiver, db, err);
    Renewer renewer = {archiver, order.lease, SIGNAL_INIT};
    pthread_t thread = thread_start("archive lease", keep_lease, &renewer);
    execute(archiver, held->config, db, &order);
    signal_raise(&renewer.done);
    pthread_join(thread, NULL);
    return true;
}

static void *run(void *argument)
{
    Archiver *archiver = argument;
    int64_t check_at_us = clock_steady_us() + FIRST_CHECK_US;
    for (;;) {
        Error err;
        bool worked = false;
        signal_clear(&archiver->wake);
        if (archiver->stopping)
            return NULL;
        if (!work(archiver, &check_at_us, &worked, &err) && err.code != ERROR_UNAVAILABLE)
            log_warn("the archiver failed", LOG_TEXT("error", err.message));
        signal_wait(&archiver->wake, worked ? POLL_US / 10 : POLL_US);
    }
}

Archiver *archiver_start(const Config *started, LiveConfig *live, Store *store)
{
    Archiver *archiver = g_new(Archiver, 1);
    *archiver = (Archiver){.live = live, .store = store, .wake = SIGNAL_INIT};
    if (started->archive.url) {
        archiver->backend = backend_open(&started->archive);
        archiver->backend->live = live;
    }
    archiver->has_thread = started->roles & SERVE_HOUSEKEEPING;
    if (archiver->has_thread)
        archiver->thread = thread_start("archiver", run, archiver);
    return archiver;
}

void archiver_wake(Archiver *archiver)
{
    signal_raise(&archiver->wake);
}

void archiver_stop(Archiver *archiver)
{
    if (!archiver)
        return;
    archiver->stopping = true;
    if (archiver->backend)
        archiver->backend->stopping = true;
    archiver_wake(archiver);
    if (archiver->has_thread)
        pthread_join(archiver->thread, NULL);
}

void archiver_free(Archiver *archiver)
{
    if (archiver && archiver->backend)
        archiver->backend->driver->close(archiver->backend);
    g_free(archiver);
}
