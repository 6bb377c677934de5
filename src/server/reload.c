/* server/reload.c: every check comes before the first change, and no change can fail. The parts of
 * dlo are not told: each takes the live config for its next unit of work. */
#include "server/reload.h"

#include "base/log.h"
#include "config/changes.h"
#include "server/setup.h"
#include "store/intake/rights.h"
#include "store/login.h"

#include <sys/stat.h>

/* A config that was read, and is not live yet. */
typedef struct {
    Arena *arena;
    Config *config;
    TextList restart_keys;
} Candidate;

/* A server that is down cannot be asked, and will need the new login when it is back. */
static bool try_login(Store *trial, Error *err)
{
    g_autoptr(Db) db = NULL;
    if (!store_acquire(trial, &db, err))
        return !store_server_is_up(trial);
    return intake_check_rights(db, err);
}

/* Only the login may change: letters that are in flight belong to the store that is in use. */
static bool check_database(Candidate *next, const Config *running, Store *store, Error *err)
{
    const char *url = next->config->database;
    if (g_strcmp0(url, running->database) == 0)
        return true;
    g_autoptr(Store) trial = NULL;
    if (url && !store_open(url, 1, &trial, err))
        return false;
    if (url && running->database && store_same_place(store, trial))
        return try_login(trial, err);
    next->config->database =
        running->database ? arena_strdup(next->arena, running->database) : NULL;
    ARENA_APPEND(next->arena, next->restart_keys.items, next->restart_keys.count, "database");
    return true;
}

/* It is valid, and would stop every drain. But it is also what a failed `envsubst >` leaves. */
static bool is_file_empty(const ServerOptions *options)
{
    const char *path = options->config_path ? options->config_path : g_getenv("DLO_CONFIG");
    struct stat file;
    return path && stat(path, &file) == 0 && S_ISREG(file.st_mode) && file.st_size == 0;
}

static bool read_candidate(const ServerOptions *options, const Services *services,
                           const Config *running, Candidate *next, Error *err)
{
    if (!setup_load_config(options, next->arena, &next->config, err))
        return false;
    if (is_file_empty(options) && running->brokers.count > 0)
        return error_set(err, ERROR_INVALID,
                         "the file is empty; to remove every setting, write {}");
    if (config_is_anonymous(next->config) && !config_is_anonymous(running))
        return error_set(err, ERROR_INVALID,
                         "removing %s would let everybody in, so it takes a restart",
                         running->oidc.issuer ? "`oidc` with no token left" : "the last token");
    next->restart_keys = config_keep_until_restart(next->arena, services->started, next->config);
    return check_database(next, running, services->store, err) || error_wrap(err, "database");
}

static const char *join_keys(Arena *arena, TextList keys)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t i = 0; i < keys.count; i++)
        g_string_append_printf(text, "%s%s", i > 0 ? ", " : "", keys.items[i]);
    return arena_strdup(arena, text->str);
}

void reload_config(const ServerOptions *options, const Services *services, Keeper *keeper,
                   Drains *drains)
{
    g_autoptr(HeldConfig) held = live_config_hold(services->live);
    const Config *running = held->config;
    Candidate next = {.arena = arena_new()};
    Error err;
    if (!read_candidate(options, services, running, &next, &err)) {
        arena_free(next.arena);
        live_config_refuse(services->live, &err);
        log_error("the config was not reloaded", LOG_TEXT("error", err.message));
        return;
    }
    if (g_strcmp0(next.config->database, running->database) != 0)
        store_change_login(services->store, next.config->database);
    keeper_follow(keeper, next.arena, &next.config->decoders);
    live_config_replace(services->live, next.arena, next.config, next.restart_keys);
    /* So that the log's line holds for a message that dies just after it. */
    if (drains)
        drains_await_reload(drains);

    g_autoptr(Arena) arena = arena_new();
    if (next.restart_keys.count > 0)
        log_warn("these settings have changed, and keep their old values until a restart",
                 LOG_TEXT("keys", join_keys(arena, next.restart_keys)));
    log_info("the config was reloaded",
             LOG_TEXT("changed", join_keys(arena, config_changes(arena, running, next.config))));
}
