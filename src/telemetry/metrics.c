/* telemetry/metrics.c: a sorted tree of families, each a sorted tree of series. */
#include "telemetry/metrics.h"

#include "base/thread.h"

#include <math.h>
#include <string.h>

const double metric_latency_buckets[] = {0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1,
                                         0.25,  0.5,    1,     2.5,  5,     10,   INFINITY};

typedef struct {
    double sum;
    double buckets[];
} Series;

struct Metrics {
    pthread_mutex_t mutex;
    GTree *families; /* From a Metric to a tree of its Series, by their labels as written. */
};

static int compare_families(const void *a, const void *b, void *unused G_GNUC_UNUSED)
{
    return strcmp(((const Metric *)a)->name, ((const Metric *)b)->name);
}

static int compare_labels(const void *a, const void *b, void *unused G_GNUC_UNUSED)
{
    return strcmp(a, b);
}

Metrics *metrics_new(void)
{
    Metrics *metrics = g_new(Metrics, 1);
    *metrics = (Metrics){
        PTHREAD_MUTEX_INITIALIZER,
        g_tree_new_full(compare_families, NULL, NULL, (GDestroyNotify)g_tree_unref),
    };
    return metrics;
}

void metrics_free(Metrics *metrics)
{
    if (metrics)
        g_tree_unref(metrics->families);
    g_free(metrics);
}

static void append_label_value(GString *out, const char *value, size_t size_max)
{
    g_autofree char *valid = g_utf8_make_valid(value, (gssize)MIN(strlen(value), size_max));
    for (const char *at = valid; *at != '\0'; at++) {
        if (strchr("\\\"\n", *at))
            g_string_append_c(out, '\\');
        g_string_append_c(out, *at == '\n' ? 'n' : *at);
    }
}

/* Such as `broker="rabbit",queue="orders"`. */
static char *format_labels(const Metric *metric, Labels labels)
{
    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < METRIC_LABELS_MAX && metric->labels[i]; i++) {
        g_string_append(text, i > 0 ? "," : "");
        g_string_append(text, metric->labels[i]);
        g_string_append(text, "=\"");
        append_label_value(text, labels.values[i],
                           i < metric->sender_labels ? METRIC_LABEL_BYTES_MAX : SIZE_MAX);
        g_string_append_c(text, '"');
    }
    return g_string_free(text, false);
}

static size_t bucket_of(const Metric *metric, double value)
{
    size_t bucket = 0;
    while (value > metric->buckets[bucket])
        bucket++;
    return bucket;
}

static Series *find_series(GTree *family, const Metric *metric, Labels labels, const char *written)
{
    Series *series = g_tree_lookup(family, written);
    if (series)
        return series;
    for (size_t i = 0; g_tree_nnodes(family) >= METRIC_SERIES_MAX && i < metric->sender_labels; i++)
        labels.values[i] = "_other";
    g_autofree char *key = format_labels(metric, labels);
    series = g_tree_lookup(family, key);
    if (!series) {
        size_t buckets = metric->buckets ? bucket_of(metric, INFINITY) + 1 : 0;
        series = g_malloc0(sizeof(Series) + buckets * sizeof(double));
        g_tree_insert(family, g_strdup(key), series);
    }
    return series;
}

void metrics_add(Metrics *metrics, const Metric *metric, Labels labels, double amount)
{
    g_autofree char *key = format_labels(metric, labels);
    LOCK(&metrics->mutex);
    GTree *family = g_tree_lookup(metrics->families, metric);
    if (!family) {
        family = g_tree_new_full(compare_labels, NULL, g_free, g_free);
        g_tree_insert(metrics->families, (void *)metric, family);
    }
    Series *series = find_series(family, metric, labels, key);
    series->sum += amount;
    if (metric->buckets)
        series->buckets[bucket_of(metric, amount)]++;
}

static void write_sample(GString *out, const Metric *metric, const char *suffix, const char *labels,
                         double value)
{
    char number[G_ASCII_DTOSTR_BUF_SIZE];
    g_string_append_printf(out, "%s%s%s%s%s %s\n", metric->name, suffix, *labels ? "{" : "", labels,
                           *labels ? "}" : "",
                           g_ascii_formatd(number, sizeof number, "%.15g", value));
}

static void write_histogram(GString *out, const Metric *metric, const char *labels,
                            const Series *series)
{
    double count = 0;
    for (size_t i = 0; i <= bucket_of(metric, INFINITY); i++) {
        char bound[G_ASCII_DTOSTR_BUF_SIZE] = "+Inf";
        if (isfinite(metric->buckets[i]))
            g_ascii_formatd(bound, sizeof bound, "%g", metric->buckets[i]);
        g_autofree char *all = g_strdup_printf("%s%sle=\"%s\"", labels, *labels ? "," : "", bound);
        count += series->buckets[i];
        write_sample(out, metric, "_bucket", all, count);
    }
    write_sample(out, metric, "_sum", labels, series->sum);
    write_sample(out, metric, "_count", labels, count);
}

static gboolean write_family(void *key, void *family, void *out)
{
    static const char *const kinds[] = {"counter", "gauge", "histogram"};
    const Metric *metric = key;
    g_string_append_printf(out, "# HELP %s %s\n# TYPE %s %s\n", metric->name, metric->help,
                           metric->name, kinds[metric->kind]);
    for (GTreeNode *node = g_tree_node_first(family); node; node = g_tree_node_next(node)) {
        const Series *series = g_tree_node_value(node);
        if (metric->kind == METRIC_HISTOGRAM)
            write_histogram(out, metric, g_tree_node_key(node), series);
        else
            write_sample(out, metric, "", g_tree_node_key(node), series->sum);
    }
    return false;
}

void metrics_write(Metrics *metrics, GString *out)
{
    LOCK(&metrics->mutex);
    g_tree_foreach(metrics->families, write_family, out);
}
