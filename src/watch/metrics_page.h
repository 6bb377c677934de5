/* watch/metrics_page.h: the page at /metrics: this replica's counters, and the store's gauges. */
#pragma once
#include "base/bytes.h"
#include "config/live.h"
#include "store/store.h"
#include "telemetry/metrics.h"

typedef struct MetricsPage MetricsPage;

MetricsPage *metrics_page_new(LiveConfig *live, Store *store, Metrics *metrics);
void metrics_page_free(MetricsPage *metrics_page);
/* Never fails: without the store it leaves the gauges out, and says so. Safe from any thread. */
Bytes metrics_page_render(MetricsPage *metrics_page, bool is_ready, Arena *arena);
