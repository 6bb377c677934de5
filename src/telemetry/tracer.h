/* telemetry/tracer.h: spans, sent to an OpenTelemetry collector over OTLP/HTTP by a thread of their
 * own. Adding one never waits: when the collector falls behind, spans are dropped and counted. */
#pragma once
#include "telemetry/metrics.h"
#include "telemetry/span.h"

typedef struct Tracer Tracer;

/* Reads the OTEL_* variables. NULL when they name no collector, or switch spans off. */
Tracer *tracer_start(char **environment, Metrics *metrics);
/* Makes one last attempt to send what is queued. Accepts NULL. */
void tracer_stop(Tracer *tracer);
/* Safe from any thread. */
void tracer_add(Tracer *tracer, const Span *span);
