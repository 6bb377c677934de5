/* watch/metrics_page.h: the page at /metrics: this replica's counters, and the store's gauges. */
#pragma once
#include "base/bytes.h"
#include "config/live.h"
#include "store/store.h"
#include "telemetry/metrics.h"

typedef struct Scraper Scraper;

Scraper *scraper_new(const Config *config, LiveConfig *live, Store *store, Metrics *metrics);
void scraper_free(Scraper *scraper);
/* Never fails: without the store it leaves the gauges out, and says so. Safe from any thread. */
Bytes scraper_page(Scraper *scraper, Arena *arena);
