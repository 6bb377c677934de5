/* replay/plan/plan.c: checks a request, selects its letters, freezes them and counts them. */
#include "replay/plan/plan.h"

#include "base/failpoint.h"
#include "job/pace.h"
#include "replay/copies.h"
#include "replay/plan/returns.h"
#include "replay/plan/warnings.h"
#include "replay/plan/weighing.h"
#include "store/causes/causes.h"
#include "store/jobs/chunks.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    CAUSES_SHOWN_MAX = 1000,
    CANARY_ADVISED_LETTERS = 1000,
    QUEUE_BYTES_MAX = 255,
};

typedef struct {
    const PlanOrder *order;
    const Repair *repair;
    int64_t delay_us;
    Selection selection;
    Plan *plan;
    Numbers causes; /* All of them, where the plan shows only the largest. */
    uint64_t twins;
    PlanOverlaps overlaps;
    uint64_t *redirected; /* By the redirects' numbers. */
    Weight weight;
} Planner;

static void planner_clear(Planner *planner)
{
    repairer_free(planner->selection.repairer);
    rereader_free(planner->selection.rereader);
    publishers_free(planner->selection.publishers);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Planner, planner_clear)

static bool read_schedule(Planner *planner, int64_t now_us, Arena *arena, Error *err)
{
    const PlanReplayRequest *request = planner->order->request;
    if (request->after && request->at)
        return error_set(err, ERROR_INVALID, "give either after or at, not both");
    if (request->at && timestamp_to_us(request->at) < now_us)
        return error_set(err, ERROR_INVALID, "at: %s is in the past",
                         time_format(arena, timestamp_to_us(request->at)));
    if (request->after && !span_read("after", request->after, &planner->delay_us, err))
        return false;
    planner->plan->start_time =
        planner->delay_us > 0 ? timestamp_new(arena, now_us + planner->delay_us) : request->at;
    planner->selection.start_us =
        request->at ? timestamp_to_us(request->at) : now_us + planner->delay_us;
    return true;
}

static bool check_letters(const PlanReplayRequest *request, Error *err)
{
    bool has_query = request->query[strspn(request->query, " \t\r\n")] != '\0';
    if (has_query && request->n_letter_ids > 0)
        return error_set(err, ERROR_INVALID, "give either query or letter_ids, not both");
    if (!has_query && request->n_letter_ids == 0)
        return error_set(err, ERROR_INVALID,
                         "query is required: \"state:open\" is every open letter");
    if (strlen(request->to) > QUEUE_BYTES_MAX)
        return error_set(err, ERROR_INVALID, "to is longer than %d bytes", QUEUE_BYTES_MAX);
    return true;
}

/* Copies are sent to see whether they die, so that is no reason to pause unless asked for. */
static bool read_pace(Planner *planner, Arena *arena, Error *err)
{
    const PlanReplayRequest *request = planner->order->request;
    const Pace *asked = request->pace;
    if (!pace_resolve(arena, asked, &planner->plan->pace, err))
        return false;
    if (request->copy && !(asked && (asked->max_deaths_value_case || asked->canary > 0)))
        planner->plan->pace->max_deaths = 100;
    return true;
}

static bool planner_begin(Planner *planner, const PlanOrder *order, Arena *arena, Error *err)
{
    const PlanReplayRequest *request = order->request;
    int64_t now_us = clock_now_us();
    planner->order = order;
    planner->repair = request->repair ? request->repair : PROTO_NEW(arena, repair);
    planner->plan = PROTO_NEW(arena, plan);
    planner->weight.sum_field = order->config->approval.sum.text;
    planner->redirected = ARENA_NEW(arena, uint64_t, order->config->redirects.count + 1);
    planner->selection = (Selection){
        .config = order->config, .request = request, .arena = arena, .job = id_new(now_us)};
    return check_letters(request, err) && return_check_request(request, err) &&
           read_schedule(planner, now_us, arena, err) && copy_check_request(request, err) &&
           read_pace(planner, arena, err) &&
           target_override_check(order->config, selection_override(&planner->selection), "", err) &&
           once_per_parse(arena, request->once_per, &order->config->keys,
                          &planner->selection.once_per, err) &&
           order_parse(arena, request->order_by, request->per, &order->config->keys,
                       &planner->selection.ordering.order, err) &&
           repairer_new(order->config, planner->repair, &planner->selection.repairer, err);
}

static void count_repair(RepairPreview *preview, const PlanGroup *group)
{
    uint64_t *const counts[] = {
        [REPAIR_BODY_KEPT] = &preview->unchanged,
        [REPAIR_BODY_CHANGED] = &preview->changed,
        [REPAIR_DECLINED] = &preview->declined,
        [REPAIR_FAILED] = &preview->unrepairable,
    };
    *counts[group->repair] += group->count;
}

/* The groups are sorted by cause. */
static void count_group(Planner *planner, const PlanGroup *group, Arena *arena)
{
    Plan *plan = planner->plan;
    if (group->repeat) {
        planner->selection.omitted[OMISSION_REASON__OMISSION_REASON_ONCE_PER] += group->count;
        return;
    }
    if (group->past_limit) {
        plan->limited = true;
        return;
    }
    const char *id = cause_id_format(arena, group->cause);
    if (plan->n_causes == 0 || !g_str_equal(plan->causes[plan->n_causes - 1]->id, id)) {
        PlannedCause *cause = PROTO_NEW(arena, planned_cause);
        cause->id = id;
        ARENA_APPEND(arena, plan->causes, plan->n_causes, cause);
        ARENA_APPEND(arena, planner->causes.items, planner->causes.count, group->cause);
    }
    plan->causes[plan->n_causes - 1]->count += group->count;
    planner->selection.targets[group->target]->count += group->count;
    plan->causes[plan->n_causes - 1]->skip_count += group->skipped;
    planner->selection.targets[group->target]->skip_count += group->skipped;
    plan->skip_count += group->skipped;
    planner->redirected[group->redirect] += group->count;
    planner->twins += group->twin ? group->count : 0;
    plan->total += group->count;
    planner->weight.letters = plan->total;
    planner->weight.unsummed += group->unsummed;
    sum_add(&planner->weight.amount, &group->amount);
    if (plan->repair)
        count_repair(plan->repair, group);
}

static int most_first(uint64_t a, uint64_t b)
{
    return (a < b) - (a > b);
}

static int order_targets(const void *a, const void *b)
{
    return most_first((*(Target *const *)a)->count, (*(Target *const *)b)->count);
}

static int order_causes(const void *a, const void *b)
{
    return most_first((*(PlannedCause *const *)a)->count, (*(PlannedCause *const *)b)->count);
}

static void list_redirects(Planner *planner, Arena *arena)
{
    const Config *config = planner->order->config;
    const char *chosen_broker = planner->order->request->broker;
    for (uint32_t number = 1; number <= config->redirects.count; number++) {
        const RedirectConfig *redirect = &config->redirects.items[number - 1];
        if (planner->redirected[number] == 0)
            continue;
        AppliedRedirect *applied = PROTO_NEW(arena, applied_redirect);
        applied->number = number;
        applied->match = arena_strdup(arena, redirect->match);
        applied->to = arena_strdup(arena, redirect->to);
        applied->broker = arena_strdup(
            arena, *chosen_broker || !redirect->broker ? chosen_broker : redirect->broker);
        applied->count = planner->redirected[number];
        ARENA_APPEND(arena, planner->plan->redirects, planner->plan->n_redirects, applied);
    }
}

static void list_hazards(Plan *plan, const Selection *selection, Arena *arena)
{
    Accepted named = hazards_accepted(selection->request->include, selection->request->n_include);
    for (OmissionReason reason = 0; (int)reason < OMISSION_REASONS; reason++) {
        Hazard *hazard = hazard_describe(arena, reason, named);
        if (!hazard || (!hazard->included && selection->omitted[reason] == 0))
            continue;
        hazard->left_out_count = selection->omitted[reason];
        if (selection->hazard_details[reason])
            hazard->detail = selection->hazard_details[reason];
        ARENA_APPEND(arena, plan->hazards, plan->n_hazards, hazard);
    }
}

static void summarise(Planner *planner, Arena *arena)
{
    Plan *plan = planner->plan;
    const Selection *selection = &planner->selection;
    for (size_t i = 0; i < selection->target_count; i++)
        if (selection->targets[i]->count > 0)
            ARENA_APPEND(arena, plan->targets, plan->n_targets, selection->targets[i]);
    if (plan->total > 0) {
        qsort(plan->targets, plan->n_targets, sizeof(Target *), order_targets);
        qsort(plan->causes, plan->n_causes, sizeof(PlannedCause *), order_causes);
    }
    plan->n_causes = MIN(plan->n_causes, CAUSES_SHOWN_MAX);
    for (OmissionReason reason = 0; (int)reason < OMISSION_REASONS; reason++) {
        if (selection->omitted[reason] == 0)
            continue;
        Omission *omission = PROTO_NEW(arena, omission);
        omission->reason = reason;
        omission->count = selection->omitted[reason];
        const char *detail = selection->hazard_details[reason];
        const char *particular = detail ? omission_text_with(arena, reason, detail) : NULL;
        if (reason == OMISSION_REASON__OMISSION_REASON_ORIGIN_DISPUTED)
            particular = disputes_text(arena, selection->disputes);
        omission->text = particular
                             ? particular
                             : omission_text_in_job(reason, selection->request->return_to_source);
        ARENA_APPEND(arena, plan->omissions, plan->n_omissions, omission);
    }
    list_hazards(plan, selection, arena);
    plan->unknown_count = selection->unknown;
    plan->limited |= selection->is_limited;
    plan->estimate = span_new(arena, MAX(pace_estimate_us(plan->pace, plan->total),
                                         ordering_estimate_us(&selection->ordering, plan->total)));
    plan->canary_advised = !selection->request->return_to_source && !selection->request->copy &&
                           plan->pace->canary == 0 && plan->total >= CANARY_ADVISED_LETTERS;
}

static bool freeze(Planner *planner, Db *db, Arena *arena, Error *err)
{
    const PlanReplayRequest *request = planner->order->request;
    Selection *selection = &planner->selection;
    int64_t skipping[] = {REPAIR_DECLINED, REPAIR_FAILED};
    PlanRules rules = {.limit = request->limit,
                       .once_per = selection->once_per.kind,
                       .dry_run = request->dry_run,
                       .has_offsets = selection->has_offsets,
                       .has_lanes = selection->follows_offsets,
                       .chunk_letters = JOB_CHUNK_LETTERS,
                       .skipping = {skipping, G_N_ELEMENTS(skipping)}};
    PlanGroup *groups = NULL;
    size_t count = 0;
    if (!ordering_sort(&selection->ordering, db, selection->job, arena, planner->plan, &rules,
                       err) ||
        !plan_freeze(db, selection->job, rules, arena, &groups, &count, err))
        return false;
    selection->omitted[OMISSION_REASON__OMISSION_REASON_HELD_BACK] =
        selection->ordering.outcome.left_out;
    if (*repair_describe(arena, planner->repair))
        planner->plan->repair = PROTO_NEW(arena, repair_preview);
    for (size_t i = 0; i < count; i++)
        count_group(planner, &groups[i], arena);
    summarise(planner, arena);
    list_redirects(planner, arena);
    if (planner->repair->body_value_case && planner->plan->total > 1)
        return error_set(err, ERROR_INVALID,
                         "repair.body is for one letter, and %" PRIu64 " would be sent",
                         planner->plan->total);
    return planner->plan->total > 0 || !selection->ordering.order.is_set ||
           plan_order_forget(db, selection->job, err);
}

static bool create_job(Planner *planner, Db *db, Arena *arena, Error *err)
{
    const PlanReplayRequest *request = planner->order->request;
    Plan *plan = planner->plan;
    Job *job = PROTO_NEW(arena, job);
    job->actor = planner->order->actor;
    job->note = request->note;
    job->query = request->query;
    job->total = plan->total;
    job->targets = plan->targets;
    job->n_targets = plan->n_targets;
    job->redirects = plan->redirects;
    job->n_redirects = plan->n_redirects;
    job->pace = plan->pace;
    job->repair = repair_describe(arena, planner->repair);
    job->include = request->include;
    job->n_include = request->n_include;
    job->once_per = request->once_per;
    job->return_to_source = request->return_to_source;
    job->copy = request->copy;
    job->order_by = request->order_by;
    job->per = request->per;
    job->held_back_by_plan = planner->selection.ordering.outcome.left_out;
    job->start_time = request->at;
    JobRecord record = {
        .id = planner->selection.job,
        .job = job,
        .to_broker = request->broker,
        .to_queue = request->to,
        .delay_us = planner->delay_us,
        .authors = person_keys(arena, job->actor, planner->selection.reader->caller.subject),
        .weight = planner->weight};
    int64_t lifetime_us = planner->order->config->plan_lifetime_us;
    plan->job_id = id_format(arena, record.id);
    plan->expire_time = timestamp_new(arena, clock_now_us() + lifetime_us);
    return job_create(db, &record, planner->repair, planner->causes, lifetime_us, err);
}

static bool needs_job(const Planner *planner)
{
    return planner->plan->total > 0 && !planner->order->request->dry_run;
}

static bool store_plan(Planner *planner, Arena *arena, Error *err)
{
    Reader *reader = planner->selection.reader;
    if (!reader_connect(reader, err) || !selection_run(&planner->selection, err))
        return false;
    Db *db = reader->db;
    const Selection *selection = &planner->selection;
    if (selection->request->return_to_source &&
        !return_check_replicas(db, selection->config, selection->targets, selection->target_count,
                               err))
        return false;
    const Numbers *origins = NULL;
    return reader_origins(reader, &origins, err) && db_begin(db, err) &&
           (selection->request->copy ||
            plan_overlaps(db, selection->job, origins, arena, &planner->overlaps, err)) &&
           freeze(planner, db, arena, err) &&
           weigh_plan(reader, &planner->weight, planner->plan, err) &&
           (!needs_job(planner) || create_job(planner, db, arena, err)) &&
           WITH_FAILPOINTS("plan.commit", db_commit(db, err), err);
}

/* If this fails, housekeeping deletes them later. */
static void clear_candidates(Store *store, Id job)
{
    g_autoptr(Db) db = NULL;
    Error err;
    if (!store_acquire(store, &db, &err) || !plan_clear(db, job, &err))
        return;
}

bool replay_plan(const PlanOrder *order, Reader *reader, Plan **out, Error *err)
{
    Arena *arena = reader->arena;
    g_auto(Planner) planner = {0};
    if (!planner_begin(&planner, order, arena, err))
        return false;
    planner.selection.publishers = publishers_new(order->config);
    planner.selection.reader = reader;
    planner.selection.rereader =
        rereader_new(reader, planner.selection.publishers, order->config->dialects);
    /* Of all the letters that it reads, the caller is shown only the samples of a repair. */
    ReadLog *reads = g_steal_pointer(&reader->reads);
    bool stored = store_plan(&planner, arena, err);
    reader->reads = reads;
    reader_disconnect(reader);
    if (!stored) {
        if ((planner.selection.candidates > 0 || planner.selection.ordering.order.is_set) &&
            err->code != ERROR_UNAVAILABLE)
            clear_candidates(reader->store, planner.selection.job);
        return false;
    }
    *out = planner.plan;
    return plan_add_warnings(planner.plan, &planner.selection, planner.twins, planner.overlaps,
                             err);
}

bool replay_submit(const PlanOrder *order, Db *db, Arena *arena, Plan **out, Error *err)
{
    g_auto(Planner) planner = {0};
    if (!planner_begin(&planner, order, arena, err))
        return false;
    Reader reader = {
        .caller.actor = order->actor, .config = order->config, .arena = arena, .db = db};
    planner.selection.reader = &reader;
    planner.selection.rereader = rereader_new(&reader, NULL, order->config->dialects);
    if (!selection_run(&planner.selection, err) || !freeze(&planner, db, arena, err))
        return false;
    *out = planner.plan;
    if (!needs_job(&planner))
        return true;
    JobOrder start = {.verb = JOB_START, .actor = order->actor, .note = ""};
    Job *job = NULL;
    return create_job(&planner, db, arena, err) &&
           job_command(db, planner.selection.job, &start, arena, &job, err);
}
