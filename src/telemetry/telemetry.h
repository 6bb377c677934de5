/* telemetry/telemetry.h: where the parts of one server tell what they do. */
#pragma once
#include "telemetry/tracer.h"

typedef struct {
    Metrics *metrics;
    Tracer *tracer; /* NULL without a collector. */
} Telemetry;
