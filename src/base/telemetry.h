/* base/telemetry.h: where the parts of one server tell what they do. */
#pragma once
#include "base/tracer.h"

typedef struct {
    Metrics *metrics;
    Tracer *tracer; /* NULL without a collector. */
} Telemetry;
