/* api/services.h: the running parts of dlo that handlers may use. */
#pragma once
#include "api/call.h"
#include "config/config.h"
#include "ingest/ingest.h"

struct Services {
    const Config *config;
    Store *store;
    Ingest *ingest;
};
