/* replay/run/telemetry.c: a count for each fate, and a span for each letter that a broker was
 * given. */
#include "replay/run/telemetry.h"

#include "base/clock.h"
#include "letter/spans.h"

static const Metric letters_total = {"dlo_replay_letters_total", METRIC_COUNTER,
                                     "Letters that jobs are done with.", .labels = {"outcome"}};

void replay_note_window(Telemetry telemetry, Id job, const Window *window)
{
    static const char *const outcomes[FATE_MAYBE_EVICTED + 1] = {
        [FATE_PUBLISHED] = "published",   [FATE_FAILED] = "failed",
        [FATE_IN_DOUBT] = "in_doubt",     [FATE_SKIPPED] = "skipped",
        [FATE_UNREPAIRED] = "unrepaired", [FATE_MAYBE_EVICTED] = "in_doubt",
    };
    double counts[G_N_ELEMENTS(outcomes)] = {0};
    int64_t now_us = clock_now_us();
    for (size_t i = 0; i < window->chunk.count; i++) {
        const ChunkItem *item = &window->chunk.items[i];
        const Letter *letter = window->deliveries[i].parcel.letter;
        counts[item->fate]++;
        Span span;
        if (!telemetry.tracer || !item->held || item->fate == FATE_UNSENT ||
            !span_of_replay(window->arena, letter, job, item->target, &span))
            continue;
        span.start_us = window->loaded_at_us;
        span.end_us = now_us;
        span.failed = item->fate != FATE_PUBLISHED;
        tracer_add(telemetry.tracer, &span);
    }
    for (size_t fate = 0; fate < G_N_ELEMENTS(outcomes); fate++)
        if (outcomes[fate])
            metrics_add(telemetry.metrics, &letters_total, LABELS(outcomes[fate]), counts[fate]);
}
