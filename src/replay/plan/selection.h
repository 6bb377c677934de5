/* replay/plan/selection.h: which of the letters that match are candidates, and what they showed. */
#pragma once
#include "replay/plan/disputes.h"
#include "replay/plan/feed.h"
#include "replay/plan/ordering.h"
#include "replay/plan/stale.h"
#include "replay/publishers.h"
#include "replay/repair/repair.h"
#include "store/jobs/plans.h"

enum {
    TARGETS_MAX = 1000,
    SAMPLES_MAX = 3,
};

typedef struct {
    const Config *config;
    const PlanReplayRequest *request;
    Arena *arena;
    Id job;
    Repairer *repairer;
    OncePer once_per;
    Ordering ordering;
    Reader *reader;
    /* With these, brokers are asked for their targets' hazards, and the reader disconnects
     * meanwhile. Without them, only the job asks, before it sends. */
    Publishers *publishers;
    Rereader *rereader;
    int64_t start_us; /* When the job would begin. */

    uint64_t candidates;
    uint64_t omitted[OMISSION_REASONS];
    const char *hazard_details[OMISSION_REASONS]; /* Where a broker had more to say. */
    const char **broker_troubles; /* For each of the config's that was out of reach. */
    uint64_t without_key;
    uint64_t without_consumer; /* Of those that others will get too. */
    uint64_t copies_in_logs;   /* Returns to a topic or a stream, which a drain does not empty. */
    bool has_offsets;
    bool follows_offsets;
    bool is_limited;
    Target **targets; /* By the numbers that candidates have for them. */
    size_t target_count;
    Origin **addresses; /* For each target, in full, as its first letter has it. */
    int64_t *origins;   /* Digests of the candidates' origins, with --to and --once-per. */
    size_t origin_count;
    TextList losses;
    TextList retry_headers;
    StaleGroups stale;
    TextList disputes;
    /* The first letters that the repair took, and the first that it did not. */
    Id samples[SAMPLES_MAX];
    size_t sample_count;
    Id refused_sample;
    uint64_t unknown;            /* Letters that the query may or may not match. */
    uint64_t unknown_precedents; /* Sent before, with a --once-per value that is not known. */
    uint64_t deleted_precedents; /* Sent before, and deleted by retention. */
    const char **archived_months;
    size_t archived_month_count;
} Selection;

TargetOverride selection_override(const Selection *selection);
/* As route_letter, with the request's target or else a redirect's. */
OmissionReason selection_route(const Selection *selection, const Letter *letter, Arena *arena,
                               Route *out);
/* Adds the request's letters to the plan in the store. */
MUST_USE bool selection_run(Selection *selection, Error *err);
