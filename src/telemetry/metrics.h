/* telemetry/metrics.h: counters, gauges and histograms, written in Prometheus's text format.
 * Safe from any thread. */
#pragma once
#include <glib.h>

enum {
    METRIC_LABELS_MAX = 3,
    /* These two limit only the labels that senders choose. Past the first, a family's further
     * series are added up in those that have "_other" for all such labels. */
    METRIC_SERIES_MAX = 500,
    METRIC_LABEL_BYTES_MAX = 255,
};

typedef enum {
    METRIC_COUNTER,
    METRIC_GAUGE,
    METRIC_HISTOGRAM,
} MetricKind;

/* A family of series: a constant, defined beside the code that counts it. */
typedef struct {
    const char *name;
    MetricKind kind;
    const char *help;
    const char *labels[METRIC_LABELS_MAX];
    size_t sender_labels;  /* How many of them, from the first, have values that senders choose. */
    const double *buckets; /* Of a histogram: rising upper bounds, ended by INFINITY. */
} Metric;

/* From a millisecond to ten seconds. */
extern const double metric_latency_buckets[];

/* A value for each label of the family. */
typedef struct {
    const char *values[METRIC_LABELS_MAX];
} Labels;
#define LABELS(...) ((Labels){{__VA_ARGS__}})
#define NO_LABELS ((Labels){0})

typedef struct Metrics Metrics;
Metrics *metrics_new(void);
void metrics_free(Metrics *metrics);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Metrics, metrics_free)

/* Adds to a counter or a gauge, or records one observation in a histogram. Gauges are for a
 * `Metrics` that is filled anew for each scrape. */
void metrics_add(Metrics *metrics, const Metric *metric, Labels labels, double amount);
void metrics_write(Metrics *metrics, GString *out);
