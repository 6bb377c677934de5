/* replay/plan/warnings.c: warnings from letters, the store and brokers, and sample diffs. */
#include "replay/plan/warnings.h"

#include "replay/evidence.h"
#include "replay/publishers.h"
#include "replay/repair/diff.h"
#include "store/causes/causes.h"
#include "store/intake/drains.h"
#include "store/jobs/eviction.h"
#include "store/jobs/evidence.h"

#include <inttypes.h>

enum {
    /* The largest targets on each broker; each takes a few round trips. */
    INSPECTED_TARGETS_MAX = 50,
    SAMPLE_BYTES = 4 << 20,
};

typedef struct {
    Plan *plan;
    const Selection *selection;
    Arena *arena;
    Letter *samples[SAMPLES_MAX + 1];
    size_t sample_count;
    TargetLimits *limits; /* For each of the plan's targets: those that its broker states. */
} PlanReview;

G_GNUC_PRINTF(3, 4)
static void warn(PlanReview *review, WarningKind kind, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    Warning *warning = PROTO_NEW(review->arena, warning);
    warning->kind = kind;
    warning->text = bytes_to_text(review->arena, bytes_of_string(text));
    ARENA_APPEND(review->arena, review->plan->warnings, review->plan->n_warnings, warning);
}

static void warn_of_letters(PlanReview *review, uint64_t twins)
{
    const Selection *selection = review->selection;
    if (selection->copies_in_logs > 0)
        warn(review, WARNING_KIND__WARNING_KIND_BROKER,
             "a topic or a stream keeps what dlo has read, so these letters may be there twice: "
             "have its next reader start at the end that it has before this return");
    if (twins > 0 && !selection->request->return_to_source)
        warn(review, WARNING_KIND__WARNING_KIND_SAME_MESSAGE,
             "%" PRIu64 " of these letters look like the same message as another, by origin offset "
             "or by message id and body: --once-per message sends each message once",
             twins);
    if (selection->without_consumer > 0)
        warn(review, WARNING_KIND__WARNING_KIND_BROKER,
             "%" PRIu64
             " of these letters name no consumer, so they go without x-dlo-for, and every "
             "consumer of their target will act on them",
             selection->without_consumer);
    if (selection->unknown > 0)
        warn(review, WARNING_KIND__WARNING_KIND_UNDECODED,
             "%" PRIu64 " more may match, and will not be sent: they are unknown to the query, "
             "since dlo could not decode their bodies. is:undecoded finds them",
             selection->unknown);
    if (selection->unknown_precedents > 0)
        warn(review, WARNING_KIND__WARNING_KIND_UNDECODED,
             "%" PRIu64 " of the letters that were sent there before are undecoded, so --once-per "
             "cannot tell whether they had the same values",
             selection->unknown_precedents);
    if (selection->deleted_precedents > 0)
        warn(review, WARNING_KIND__WARNING_KIND_KEY_MISSING,
             "retention has deleted %" PRIu64 " of the letters that were sent there before, so "
             "--once-per cannot tell whether they had the same values",
             selection->deleted_precedents);
    if (selection->without_key > 0)
        warn(review, WARNING_KIND__WARNING_KIND_KEY_MISSING,
             "%s is missing from %" PRIu64
             " of the letters, so --once-per leaves none of those out",
             selection->request->once_per, selection->without_key);
    for (size_t i = 0; i < selection->retry_headers.count; i++)
        warn(review, WARNING_KIND__WARNING_KIND_RETRY_COUNTER,
             "the header %s looks like a retry counter, so the consumer may give up at once: "
             "--remove-header takes it off",
             selection->retry_headers.items[i]);
    const Repair *repair = selection->request->repair;
    for (size_t i = 0; i < selection->stale.count; i++)
        ARENA_APPEND(review->arena, review->plan->warnings, review->plan->n_warnings,
                     stale_warning(review->arena, &selection->stale.items[i],
                                   repair ? repair : PROTO_NEW(review->arena, repair)));
    for (size_t i = 0; i < selection->losses.count; i++)
        warn(review, WARNING_KIND__WARNING_KIND_NOT_CARRIED, "%s", selection->losses.items[i]);
    for (size_t i = 0; i < selection->archived_month_count; i++)
        warn(review, WARNING_KIND__WARNING_KIND_ARCHIVED,
             "the archived letters of %s were not searched", selection->archived_months[i]);
}

/* `*is_targeted` is false when no letter goes to the broker. */
static bool find_worst_drain(const PlanReview *review, Db *db, Drain *const *drains, size_t count,
                             const BrokerConfig *broker, bool *is_targeted, const Drain **out,
                             Error *err)
{
    const Plan *plan = review->plan;
    size_t asked = 0;
    for (size_t i = 0; i < plan->n_targets; i++) {
        TargetSources sources = {.target = plan->targets[i]};
        if (!g_str_equal(sources.target->broker, broker->name))
            continue;
        *is_targeted = true;
        if (count > 1 && asked++ < INSPECTED_TARGETS_MAX &&
            !target_sources(db, sources.target, review->arena, &sources, err))
            return false;
        *out =
            drain_worse(*out, worst_drain_of(review->selection->config, drains, count, &sources));
    }
    return true;
}

static bool warn_of_drains(PlanReview *review, Db *db, Error *err)
{
    const Config *config = review->selection->config;
    Drain **drains = NULL;
    size_t count = 0;
    if (!drains_list(db, config, review->arena, &drains, &count, err))
        return false;
    for (size_t i = 0; i < config->brokers.count; i++) {
        const BrokerConfig *broker = &config->brokers.items[i];
        bool is_targeted = false;
        const Drain *worst = NULL;
        if (!find_worst_drain(review, db, drains, count, broker, &is_targeted, &worst, err))
            return false;
        if (is_targeted && !worst)
            warn(review, WARNING_KIND__WARNING_KIND_NO_DRAIN,
                 "no drain watches the targets on %s, so a second death is seen only if the "
                 "consumer reports it",
                 broker->name);
        else if (worst && worst->state != DRAIN_STATE__DRAIN_STATE_RUNNING)
            warn(review, WARNING_KIND__WARNING_KIND_DRAIN_DOWN,
                 "the drain of %s on %s is down, so second deaths may not be seen", worst->queue,
                 broker->name);
    }
    return true;
}

static bool warn_of_losses(PlanReview *review, Db *db, Error *err)
{
    const Plan *plan = review->plan;
    Losses *overflows = NULL;
    Losses *expiries = NULL;
    int64_t *limits = NULL;
    if (!targets_limits(db, plan->targets, plan->n_targets, plan->pace, clock_now_us(),
                        review->arena, &limits, err) ||
        !targets_losses(db, plan->targets, plan->n_targets, REASON__REASON_OVERFLOW, 0,
                        review->arena, &overflows, err) ||
        !targets_losses(db, plan->targets, plan->n_targets, REASON__REASON_EXPIRED, 0,
                        review->arena, &expiries, err))
        return false;
    for (size_t i = 0; i < plan->n_targets; i++) {
        const Target *target = plan->targets[i];
        const TargetLimits *stated = &review->limits[i];
        if (limits[i] > 0 && stated->length == NO_LIMIT)
            warn(review, WARNING_KIND__WARNING_KIND_OVERFLOWED,
                 "%s on %s dropped messages at a depth of %" PRId64
                 ", so the job will wait for room below that: "
                 "if you have raised its limit, give --max-depth",
                 target->queue, target->broker, limits[i]);
        else if (overflows[i].count > 0 && !capacity_is_limited(stated))
            warn(review, WARNING_KIND__WARNING_KIND_OVERFLOWED,
                 "%s on %s has overflowed before, so a fast replay may push live messages out: "
                 "see --max-depth",
                 target->queue, target->broker);
        if (expiries[i].count > 0 && stated->ttl_us == NO_LIMIT)
            warn(review, WARNING_KIND__WARNING_KIND_EXPIRED,
                 "messages have expired in %s on %s before, and a fast replay makes them wait "
                 "longer: see --max-depth and --rate",
                 target->queue, target->broker);
    }
    return true;
}

static bool name_causes(PlanReview *review, Db *db, Error *err)
{
    const Plan *plan = review->plan;
    int64_t *ids = ARENA_NEW(review->arena, int64_t, plan->n_causes);
    for (size_t i = 0; i < plan->n_causes; i++)
        ids[i] = cause_id_of(plan->causes[i]->id);
    Causes causes;
    if (!causes_get(db, ids, plan->n_causes, review->arena, &causes, err))
        return false;
    for (size_t i = 0; i < plan->n_causes; i++)
        for (size_t j = 0; j < causes.count; j++)
            if (g_str_equal(plan->causes[i]->id, causes.items[j]->id))
                plan->causes[i]->title = causes.items[j]->title;
    return true;
}

static bool load_samples(PlanReview *review, Error *err)
{
    const Selection *selection = review->selection;
    Id ids[SAMPLES_MAX + 1];
    size_t count = 0;
    for (; count < selection->sample_count; count++)
        ids[count] = selection->samples[count];
    if (id_is_set(selection->refused_sample))
        ids[count++] = selection->refused_sample;
    return !review->plan->repair || count == 0 ||
           reader_load(selection->reader, ids, count, SAMPLE_BYTES, review->arena, review->samples,
                       &review->sample_count, err);
}

static void add_samples(PlanReview *review)
{
    const Selection *selection = review->selection;
    Arena *arena = review->arena;
    RepairPreview *preview = review->plan->repair;
    for (size_t i = 0; i < review->sample_count; i++) {
        const Letter *letter = review->samples[i];
        Route route;
        RepairResult result;
        Error err;
        if (!letter || selection_route(selection, letter, arena, &route))
            continue;
        if (!repairer_apply(selection->repairer, letter, &route, FIXER_PREVIEW, arena, &result,
                            &err)) {
            warn(review, WARNING_KIND__WARNING_KIND_FIXER, "%s; the job would wait for it",
                 err.message);
            return;
        }
        RepairSample *sample = PROTO_NEW(arena, repair_sample);
        sample->letter_id = letter->id;
        sample->problem = result.problem;
        if (repair_is_sendable(&result)) {
            TextList diff = message_diff(arena, &selection->config->decoders, letter,
                                         result.prepared, result.repaired);
            sample->diff = diff.items;
            sample->n_diff = diff.count;
        }
        ARENA_APPEND(arena, preview->samples, preview->n_samples, sample);
    }
}

static void warn_of_target(PlanReview *review, const Target *target, const QueueFacts *facts)
{
    if (facts->exists == FACT_NO)
        warn(review, WARNING_KIND__WARNING_KIND_TARGET_MISSING, "%s does not exist on %s",
             target->queue, target->broker);
    else if (facts->consumers == 0 && !review->selection->request->return_to_source)
        warn(review, WARNING_KIND__WARNING_KIND_NO_CONSUMER, "%s on %s has no consumer",
             target->queue, target->broker);
    if (facts->exists != FACT_NO && facts->depth < 0 && review->plan->pace->max_depth > 0)
        warn(review, WARNING_KIND__WARNING_KIND_DEPTH_UNKNOWN,
             "%s does not tell the depth of %s, so --max-depth has no effect on it", target->broker,
             target->queue);
    ordering_warn_of_target(&review->selection->ordering, target, facts, review->arena,
                            review->plan);
    for (size_t i = 0; i < facts->warning_count; i++)
        warn(review, WARNING_KIND__WARNING_KIND_BROKER, "%s", facts->warnings[i]);
}

static const Origin *address_of(const Selection *selection, const Target *target)
{
    size_t i = 0;
    while (selection->targets[i] != target)
        i++;
    return selection->addresses[i];
}

static void warn_of_limits(PlanReview *review, const Target *target, const TargetLimits *limits,
                           bool is_rabbitmq)
{
    static const char *const when_full[][2] = {
        [OVERFLOW_DROPS_OLDEST] = {"drops its oldest", " (drop-head)"},
        [OVERFLOW_REFUSES] = {"refuses new ones", " (reject-publish)"},
        [OVERFLOW_DEAD_LETTERS] = {"dead-letters new ones", " (reject-publish-dlx)"},
    };
    const struct {
        int64_t most;
        const char *unit;
    } sizes[] = {{limits->length, "messages"}, {limits->bytes, "bytes of messages"}};
    for (size_t i = 0; i < G_N_ELEMENTS(sizes); i++)
        if (sizes[i].most != NO_LIMIT)
            warn(review, WARNING_KIND__WARNING_KIND_OVERFLOWED,
                 "%s on %s holds at most %" PRId64
                 " %s, and then %s%s: the job will stay below that, "
                 "and wait for room",
                 target->queue, target->broker, sizes[i].most, sizes[i].unit,
                 when_full[limits->overflow][0], is_rabbitmq ? when_full[limits->overflow][1] : "");
    if (limits->ttl_us != NO_LIMIT)
        warn(review, WARNING_KIND__WARNING_KIND_EXPIRED,
             "messages expire in %s on %s after its TTL of %s, and %s", target->queue,
             target->broker, duration_format(review->arena, limits->ttl_us),
             review->selection->request->return_to_source
                 ? "so will these unless something reads them: export them first, or remove the TTL"
                 : "a fast replay makes them wait longer: see --max-depth and --rate");
}

static void read_limits(PlanReview *review, const BrokerConfig *broker)
{
    const Plan *plan = review->plan;
    const char *trouble = NULL;
    Error err;
    for (size_t i = 0; i < plan->n_targets; i++) {
        Origin target = target_address(plan->targets[i]);
        if (!g_str_equal(target.broker, broker->name))
            continue;
        /* A broker that is out of reach is warned of when its targets are inspected. */
        if (!publishers_limits(review->selection->publishers, &target, review->arena,
                               &review->limits[i], &err))
            return;
        warn_of_limits(review, plan->targets[i], &review->limits[i],
                       g_str_has_prefix(broker->url, "amqp"));
        trouble = review->limits[i].trouble;
    }
    if (trouble)
        warn(review, WARNING_KIND__WARNING_KIND_BROKER,
             "%s; until it answers, dlo cannot see the targets' limits or where a second death "
             "would go, and the job will not wait for it: see --max-depth and --canary",
             trouble);
}

static void warn_of_broker(PlanReview *review, const BrokerConfig *broker)
{
    const Plan *plan = review->plan;
    const Selection *selection = review->selection;
    const char *trouble = selection->broker_troubles[broker - selection->config->brokers.items];
    if (trouble) {
        warn(review, WARNING_KIND__WARNING_KIND_BROKER_UNREACHABLE,
             "%s; the job would wait for it, and then leave out letters whose target has a hazard",
             trouble);
        return;
    }
    read_limits(review, broker);
    size_t inspected = 0;
    for (size_t i = 0; i < plan->n_targets; i++) {
        QueueFacts facts;
        Error err;
        if (!g_str_equal(plan->targets[i]->broker, broker->name))
            continue;
        if (inspected++ == INSPECTED_TARGETS_MAX) {
            warn(review, WARNING_KIND__WARNING_KIND_BROKER,
                 "only the %d largest targets on %s were looked at", INSPECTED_TARGETS_MAX,
                 broker->name);
            return;
        }
        if (!publishers_inspect(selection->publishers, address_of(selection, plan->targets[i]),
                                review->arena, &facts, &err)) {
            warn(review, WARNING_KIND__WARNING_KIND_BROKER_UNREACHABLE,
                 "%s; the job would wait for it", err.message);
            return;
        }
        warn_of_target(review, plan->targets[i], &facts);
    }
}

static bool ask_store(PlanReview *review, Reader *reader, Error *err)
{
    const PlanReplayRequest *request = review->selection->request;
    bool done =
        reader_connect(reader, err) && name_causes(review, reader->db, err) &&
        (request->return_to_source || request->copy || warn_of_drains(review, reader->db, err)) &&
        warn_of_losses(review, reader->db, err) && load_samples(review, err);
    reader_disconnect(reader);
    return done;
}

static void warn_of_overlap(PlanReview *review, const PlanOverlap *overlap)
{
    const Job *job = overlap->job;
    bool is_paused = job->state == JOB_STATE__JOB_STATE_PAUSED;
    warn(review, WARNING_KIND__WARNING_KIND_OTHER_JOB,
         "%s %s, and has yet to send %" PRIu64
         " of the matching letters. Each goes only once, but this replay would not keep that job's "
         "order, canary, repair or schedule: %s that job, or cancel it first",
         overlap->is_hidden ? "a job that also has other teams' letters"
                            : arena_printf(review->arena, "job %s", job->id),
         is_paused ? "is paused" : "has not ended", overlap->count,
         is_paused ? "resume" : "wait for");
}

bool plan_add_warnings(Plan *plan, const Selection *selection, uint64_t twins,
                       PlanOverlaps overlaps, Error *err)
{
    PlanReview review = {.plan = plan, .selection = selection, .arena = selection->arena};
    review.limits = ARENA_NEW(review.arena, TargetLimits, plan->n_targets);
    for (size_t i = 0; i < plan->n_targets; i++)
        review.limits[i] = NO_LIMITS;
    for (size_t i = 0; i < selection->config->brokers.count; i++)
        warn_of_broker(&review, &selection->config->brokers.items[i]);
    if (!ask_store(&review, selection->reader, err))
        return false;
    warn_of_letters(&review, twins);
    for (size_t i = 0; plan->total > 0 && i < overlaps.count; i++)
        warn_of_overlap(&review, &overlaps.items[i]);
    ordering_warn(&selection->ordering, review.arena, plan);
    add_samples(&review);
    return true;
}
