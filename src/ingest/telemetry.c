/* ingest/telemetry.c: counts a batch after its commit, so that a retry counts nothing twice. */
#include "ingest/telemetry.h"

#include "base/clock.h"
#include "letter/cause/queue_group.h"
#include "letter/spans.h"
#include "store/causes/causes.h"

#include <math.h>

static const double size_buckets[] = {1, 3, 10, 30, 100, 300, 1000, INFINITY};

static const Metric received = {"dlo_letters_received_total", METRIC_COUNTER,
                                "New letters, by origin and reason.",
                                .labels = {"broker", "queue", "reason"}, .sender_labels = 2};
static const Metric duplicates = {"dlo_duplicates_total", METRIC_COUNTER,
                                  .help = "Arrivals that repeated a stored letter."};
static const Metric second_deaths = {"dlo_second_deaths_total", METRIC_COUNTER,
                                     .help = "New letters that are a replay which failed."};
static const Metric commit_seconds = {"dlo_commit_duration_seconds", METRIC_HISTOGRAM,
                                      "How long a batch took to store.",
                                      .buckets = metric_latency_buckets};
static const Metric commit_letters = {"dlo_commit_letters", METRIC_HISTOGRAM,
                                      "Arrivals in one commit.", .buckets = size_buckets};
static const Metric commit_failures = {"dlo_commit_failures_total", METRIC_COUNTER,
                                       .help = "Batches that could not be stored."};

typedef struct {
    Telemetry telemetry;
    Arena *arena;
    double arrivals;
    double duplicates;
    double second_deaths;
    /* Neighbours mostly share their labels, and are counted together. */
    const Letter *run;
    double run_length;
} Count;

static void end_run(Count *count)
{
    if (!count->run)
        return;
    const Origin *origin = count->run->origin;
    const char *reason =
        proto_enum_word(count->arena, &reason__descriptor, (int)count->run->failure->reason);
    metrics_add(count->telemetry.metrics, &received,
                LABELS(origin->broker, queue_group(count->arena, origin->queue), reason),
                count->run_length);
}

static bool share_labels(const Letter *a, const Letter *b)
{
    return a->failure->reason == b->failure->reason &&
           g_str_equal(a->origin->queue, b->origin->queue) &&
           g_str_equal(a->origin->broker, b->origin->broker);
}

static void count_arrival(Count *count, const Letter *letter, const Receipt *receipt)
{
    count->arrivals++;
    count->duplicates += receipt->duplicate;
    if (!id_equal(receipt->id, receipt->minted))
        return;
    count->second_deaths += receipt->died_again;
    if (!count->run || !share_labels(count->run, letter)) {
        end_run(count);
        count->run = letter;
        count->run_length = 0;
    }
    count->run_length++;

    Span span;
    if (count->telemetry.tracer &&
        span_of_death(count->arena, letter, receipt->id,
                      cause_id_format(count->arena, receipt->cause), &span))
        tracer_add(count->telemetry.tracer, &span);
}

void ingest_note_batch(Telemetry telemetry, const GQueue *submissions, bool stored, int64_t took_us)
{
    Metrics *metrics = telemetry.metrics;
    metrics_add(metrics, &commit_failures, NO_LABELS, !stored);
    if (!stored)
        return;
    g_autoptr(Arena) arena = arena_new();
    Count count = {.telemetry = telemetry, .arena = arena};
    for (const GList *link = submissions->head; link; link = link->next) {
        const Submission *submission = link->data;
        for (size_t i = 0; i < submission->count; i++)
            count_arrival(&count, submission->arrivals[i].letter, &submission->receipts[i]);
    }
    end_run(&count);
    metrics_add(metrics, &duplicates, NO_LABELS, count.duplicates);
    metrics_add(metrics, &second_deaths, NO_LABELS, count.second_deaths);
    metrics_add(metrics, &commit_letters, NO_LABELS, count.arrivals);
    metrics_add(metrics, &commit_seconds, NO_LABELS, (double)took_us / SECOND_US);
}
