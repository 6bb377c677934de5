/* server/reload.h: what SIGHUP does. */
#pragma once
#include "api/services.h"
#include "ingest/drains/drains.h"
#include "schemas/keeper.h"
#include "server/server.h"

/* Reads the config and the files that it names, and makes it the live one. If any of it is wrong,
 * nothing changes. Either outcome is logged. `drains` may be NULL. For one thread. */
void reload_config(const ServerOptions *options, const Services *services, Keeper *keeper,
                   Drains *drains);
