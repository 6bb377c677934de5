/* server/setup.h: the config and an up-to-date store, for serving and for migrating. */
#pragma once
#include "server/postgres/embedded.h"
#include "server/server.h"
#include "store/store.h"

typedef struct {
    Arena *arena;
    Config *config;
    EmbeddedPostgres *postgres; /* NULL with a database URL. */
    Store *store;
    int schema_found;
} Setup;

/* Loads the config, and checks what only a broker's driver can. */
MUST_USE bool setup_load_config(const ServerOptions *options, Arena *arena, Config **out,
                                Error *err);
/* Waits a little for a PostgreSQL that is still starting. A blocked SIGINT or SIGTERM ends it. */
MUST_USE bool setup_open(const ServerOptions *options, Setup *setup, Error *err);
/* Accepts one that is zeroed or half open. */
void setup_close(Setup *setup);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Setup, setup_close)
