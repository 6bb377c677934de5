/* api/services.h: the running parts of dlo that handlers may use. */
#pragma once
#include "api/call.h"
#include "api/readiness.h"
#include "archive/archiver.h"
#include "config/config.h"
#include "ingest/ingest.h"
#include "watch/metrics_page.h"

struct Services {
    /* Only for settings that need a restart. A handler reads `call->reader.config`. */
    const Config *started;
    Auth *auth;
    Store *store;
    Ingest *ingest;
    Readiness *readiness;
    LiveConfig *live;
    Telemetry telemetry;
    MetricsPage *metrics_page;
    Archiver *archiver;
};
