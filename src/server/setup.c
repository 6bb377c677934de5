/* server/setup.c: from flags to a migrated store. */
#include "server/setup.h"

#include "base/clock.h"
#include "base/log.h"
#include "broker/driver.h"
#include "replay/redirects.h"
#include "store/causes/aliases.h"
#include "store/letters/business_keys.h"
#include "store/pg/health.h"
#include "store/pg/migrate.h"
#include "watch/watcher.h"

#include <signal.h>
#include <unistd.h>

#define STORE_PATIENCE_US (15 * SECOND_US)
/* Before the first letter arrives. Housekeeping does the rest. */
#define ALIASES_US (5 * SECOND_US)

bool setup_load_config(const ServerOptions *options, Arena *arena, Config **out, Error *err)
{
    Config *config = NULL;
    if (!config_load(arena, options->config_path, options->flags, environ, &config, err))
        return false;
    for (size_t i = 0; i < config->brokers.count; i++) {
        const BrokerConfig *broker = &config->brokers.items[i];
        const BrokerDriver *driver = NULL;
        if (!broker_driver(broker, &driver, err) || !driver->check_config(broker, err))
            return error_wrap(err, "%s", broker->place);
    }
    *out = config;
    return redirects_check(config, err) && watcher_check(config, err);
}

static bool told_to_stop_within_a_second(void)
{
    sigset_t stops;
    sigemptyset(&stops);
    sigaddset(&stops, SIGINT);
    sigaddset(&stops, SIGTERM);
    return sigtimedwait(&stops, NULL, &(struct timespec){.tv_sec = 1}) > 0;
}

static bool wait_for_store(Store *store, Db **db, Error *err)
{
    int64_t deadline_us = clock_steady_us() + STORE_PATIENCE_US;
    for (bool first = true; !store_acquire(store, db, err); first = false) {
        /* Give up if the server is up: then the password or the database is wrong, and waiting will
         * not help. */
        if (store_server_is_up(store))
            return store_acquire(store, db, err);
        if (first)
            log_warn("waiting for PostgreSQL", LOG_TEXT("error", err->message));
        if (clock_steady_us() > deadline_us || told_to_stop_within_a_second())
            return false;
    }
    return true;
}

static bool prepare_store(Setup *setup, Error *err)
{
    g_autoptr(Db) db = NULL;
    StoreFacts facts;
    const char *remedy = NULL;
    if (!wait_for_store(setup->store, &db, err) || !schema_migrate(db, &setup->schema_found, err) ||
        !store_facts(db, setup->arena, &facts, err) ||
        !schema_missing_grant(db, setup->arena, &remedy, err))
        return false;
    if (remedy)
        log_warn("dlo's role may not create tables, so it cannot store the letters of a new month",
                 LOG_TEXT("fix", remedy));
    if (!facts.fsync)
        log_warn("PostgreSQL runs with fsync off: a power cut can lose acknowledged letters");
    bool more = false;
    return business_keys_register(db, &setup->config->keys, err) &&
           aliases_find(db, ALIASES_US, &more, err);
}

bool setup_open(const ServerOptions *options, Setup *setup, Error *err)
{
    setup->arena = arena_new();
    if (!setup_load_config(options, setup->arena, &setup->config, err))
        return false;
    const Config *config = setup->config;
    if (!config->database && !embedded_postgres_start(config->data_dir, &setup->postgres, err))
        return false;
    const char *url = setup->postgres ? embedded_postgres_url(setup->postgres) : config->database;
    return store_open(url, (size_t)config->limits.database_connections, &setup->store, err) &&
           prepare_store(setup, err);
}

void setup_close(Setup *setup)
{
    store_close(setup->store);
    embedded_postgres_stop(setup->postgres);
    arena_free(setup->arena);
}

bool server_migrate(const ServerOptions *options, int *from, int *to, Error *err)
{
    g_auto(Setup) setup = {0};
    if (!setup_open(options, &setup, err))
        return false;
    *from = setup.schema_found;
    *to = schema_version_wanted();
    return true;
}
