/* server/server.h: the commands that run dlo itself. */
#pragma once
#include "config/config.h"

typedef struct {
    const char *config_path; /* Or NULL. */
    OptionList flags;
} ServerOptions;

/* Serves until SIGTERM or SIGINT. Call it before any thread is started. */
MUST_USE bool server_run(const ServerOptions *options, Error *err);
/* Brings the schema up to date, and says from and to which version. */
MUST_USE bool server_migrate(const ServerOptions *options, int *from, int *to, Error *err);
