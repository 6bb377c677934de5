/* server/server.c: starting the parts of dlo in order, and stopping them in reverse. */
#include "server/server.h"

#include "api/api.h"
#include "base/clock.h"
#include "base/log.h"
#include "base/thread.h"
#include "ingest/drains/drains.h"
#include "replay/run/replayer.h"
#include "server/approvals.h"
#include "server/folding.h"
#include "server/housekeeping.h"
#include "server/indexer.h"
#include "server/reload.h"
#include "server/retainer.h"
#include "server/setup.h"
#include "store/pg/migrate.h"
#include "watch/watcher.h"

#include <malloc.h>
#include <signal.h>
#include <unistd.h>

/* After this long, a stop no longer waits for PostgreSQL. */
#define STOP_PATIENCE_US (8 * SECOND_US)
#define TRIM_SECONDS 5

typedef struct {
    Services services;
    Keeper *keeper;
    Indexer *indexer;
    Api *api;
    Drains *drains;
    Replayer *replayer;
    Folding *folding;
    Housekeeping *housekeeping;
    Retainer *retainer;
    Approvals *approvals;
    Watcher *watcher;
    Signal stopped;
} Server;

static bool start_parts(Server *server, Error *err)
{
    Services *services = &server->services;
    const Config *config = services->started;
    Metrics *metrics = services->telemetry.metrics;
    services->telemetry.tracer = tracer_start(environ, metrics);
    services->live = live_config_new(config);
    services->auth = auth_start(services->live);
    services->metrics_page = metrics_page_new(services->live, services->store, metrics);
    services->ingest = ingest_start(services->live, services->store, services->telemetry);
    services->readiness = readiness_start(services->live, services->store, services->ingest);
    services->archiver = archiver_start(config, services->live, services->store);
    if (!api_start(services, &server->api, err))
        return false;
    if (config->roles & SERVE_DRAIN)
        server->drains = drains_start(services->live, services->store, services->ingest);
    server->folding = folding_start(services->store);
    if (config->roles & SERVE_REPLAY)
        server->replayer = replayer_start(services->live, services->store, services->telemetry);
    if (config->roles & SERVE_HOUSEKEEPING)
        server->housekeeping = housekeeping_start(services->live, services->store);
    if (config->roles & SERVE_HOUSEKEEPING)
        server->indexer = indexer_start(services->live, services->store, server->keeper);
    if (config->roles & SERVE_HOUSEKEEPING)
        server->retainer = retainer_start(services->live, services->store, metrics);
    if (config->roles & SERVE_HOUSEKEEPING)
        server->approvals = approvals_start(services->live, services->store, services->archiver);
    if (config->roles & SERVE_HOUSEKEEPING)
        server->watcher = watcher_start(services->live, services->store, metrics);
    return true;
}

static void *hurry_the_stop(void *argument)
{
    Server *server = argument;
    if (!signal_wait(&server->stopped, STOP_PATIENCE_US))
        store_interrupt(server->services.store);
    return NULL;
}

static void stop_parts(Server *server)
{
    /* It may wait long for a broker, and must then still be able to record what it sent. */
    replayer_stop(server->replayer);
    pthread_t timer = thread_start("stop", hurry_the_stop, server);
    archiver_stop(server->services.archiver);
    api_stop(server->api);
    auth_stop(server->services.auth);
    readiness_free(server->services.readiness);
    approvals_stop(server->approvals);
    archiver_free(server->services.archiver);
    drains_stop(server->drains);
    folding_stop(server->folding);
    housekeeping_stop(server->housekeeping);
    keeper_interrupt(server->keeper);
    indexer_stop(server->indexer);
    retainer_stop(server->retainer);
    watcher_stop(server->watcher);
    ingest_stop(server->services.ingest);
    keeper_stop(server->keeper);
    tracer_stop(server->services.telemetry.tracer);
    metrics_page_free(server->services.metrics_page);
    live_config_free(server->services.live);
    signal_raise(&server->stopped);
    pthread_join(timer, NULL);
}

/* Every thread inherits the mask, so that only await_signal sees these. */
static sigset_t block_signals(void)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGHUP);
    pthread_sigmask(SIG_BLOCK, &signals, NULL);
    (void)signal(SIGPIPE, SIG_IGN);
    return signals;
}

/* Meanwhile gives back the memory that a flood has left free, which malloc would keep for good. */
static int await_signal(const sigset_t *signals)
{
    int received = 0;
    while ((received = sigtimedwait(signals, NULL, &(struct timespec){.tv_sec = TRIM_SECONDS})) < 0)
        malloc_trim(0);
    return received;
}

bool server_run(const ServerOptions *options, Error *err)
{
    sigset_t signals = block_signals();
    /* Each batch would otherwise give its memory back, and the next one fault it in again. */
    mallopt(M_MMAP_THRESHOLD, 1 << 20);
    mallopt(M_TRIM_THRESHOLD, 4 << 20);
    g_auto(Setup) setup = {0};
    if (!setup_open(options, &setup, err))
        return false;
    if (setup.schema_found < schema_version_wanted())
        log_info("migrated the schema", LOG_NUMBER("from", setup.schema_found),
                 LOG_NUMBER("to", schema_version_wanted()));

    g_autoptr(Metrics) metrics = metrics_new();
    Server server = {
        .services = {.started = setup.config, .store = setup.store, .telemetry.metrics = metrics},
        .stopped = SIGNAL_INIT};
    if (!keeper_start(setup.arena, &setup.config->decoders, setup.store, metrics, &server.keeper,
                      err))
        return false;
    bool started = start_parts(&server, err);
    if (started) {
        log_info("dlo is ready", LOG_TEXT("version", DLO_VERSION));
        int received = 0;
        while ((received = await_signal(&signals)) == SIGHUP)
            reload_config(options, &server.services, server.keeper, server.drains);
        log_info("stopping", LOG_TEXT("signal", g_strsignal(received)));
    }
    stop_parts(&server);
    return started;
}
