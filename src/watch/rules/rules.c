/* watch/rules/rules.c: a rule's turn. One transaction takes the matches that are due, locks and
 * judges their letters, and acts on all of them together. */
#include "store/watch/rules.h"
#include "base/clock.h"
#include "base/failpoint.h"
#include "replay/plan/plan.h"
#include "replay/redirects.h"
#include "store/causes/causes.h"
#include "store/letters/letters.h"
#include "store/letters/triage.h"
#include "store/watch/compensations.h"
#include "store/watch/loop_memory.h"
#include "watch/chore.h"
#include "watch/rules/attempts.h"

enum {
    JOB_LETTERS = 20000,
    CHANGE_LETTERS = 2000,
    LOAD_LETTERS = 1000,
    LOAD_BYTES = 4 << 20,
};
/* Lets the next turn's letters gather, so that a flood makes few jobs. */
#define REST_US SECOND_US
/* Waits are rounded up to this, since letters that wait alike share a row. */
#define WAIT_STEP_US (100 * MILLISECOND_US)

typedef struct {
    ChoreContext *context;
    Db *db;
    Arena *arena;
    const RuleConfig *rule; /* NULL for the letters that are undecided. */
    Match *chosen;
    size_t chosen_count;
    RuleCounts counts;
    LoopMemory *memory;
    Matches *later; /* Letters to be judged again. */
} RuleRun;

static bool makes_jobs(const RuleConfig *rule)
{
    return rule && rule->send && !rule->send->webhook;
}

static void note_decision(RuleRun *run, const Letter *letter, Decision decision)
{
    RuleCounts *counts = &run->counts;
    Match match = {id_of(letter->id), letter->revision};
    counts->too_old += decision.verdict == VERDICT_TOO_OLD;
    counts->unsendable += decision.verdict == VERDICT_UNSENDABLE;
    if (decision.verdict == VERDICT_EXHAUSTED)
        ARENA_APPEND(run->arena, counts->exhausted_causes, counts->exhausted,
                     cause_id_of(letter->cause_id));
    if (decision.verdict == VERDICT_WAIT)
        matches_add(run->later, run->rule->name,
                    (decision.wait_us / WAIT_STEP_US + 1) * WAIT_STEP_US, match);
    if (decision.verdict == VERDICT_ACT)
        ARENA_APPEND(run->arena, run->chosen, run->chosen_count, match);
}

/* The rule's loop guard must know where the letter will really go. */
static LoopEvidence evidence_for(const RuleRun *run, const Letter *letter, bool *awaits_schema)
{
    const Config *config = run->context->config;
    RuleConfig rule = *run->rule;
    SendConfig send = *rule.send;
    TargetOverride chosen = {.broker = send.broker ? send.broker : "",
                             .queue = send.to ? send.to : ""};
    FirstMatch found = redirect_find(config, chosen, letter);
    *awaits_schema = found.awaits_schema;
    if (found.truth == TRUTH_YES) {
        const RedirectConfig *redirect = &config->redirects.items[found.index];
        send.to = redirect->to;
        send.broker = send.broker ? send.broker : redirect->broker;
    }
    const BrokerConfig *broker =
        config_broker(config, send.broker ? send.broker : letter->origin->broker);
    const BrokerDriver *driver = NULL;
    Error ignored;
    if (send.to && broker && broker_driver(broker, &driver, &ignored))
        send.to = broker_queue_name(run->arena, driver, send.to);
    rule.send = &send;
    return loop_evidence_of(&rule, letter);
}

static bool judge_letters(RuleRun *run, Letter **letters, size_t count, Arena *arena, Error *err)
{
    const RuleConfig *rule = run->rule;
    size_t sendable = makes_jobs(rule) ? count : 0;
    LoopEvidence *evidence = ARENA_NEW(arena, LoopEvidence, sendable);
    int64_t *keys = ARENA_NEW(arena, int64_t, sendable * EVIDENCE_KEYS_MAX);
    bool *redirect_awaits_schema = ARENA_NEW(arena, bool, count);
    size_t key_count = 0;
    for (size_t i = 0; i < sendable; i++) {
        evidence[i] = evidence_for(run, letters[i], &redirect_awaits_schema[i]);
        key_count += loop_evidence_keys(&evidence[i], keys + key_count);
    }
    if (!loop_memory_load(run->db, run->memory, keys, key_count, err))
        return false;

    int64_t now_us = clock_now_us();
    for (size_t i = 0; i < count; i++) {
        const Letter *letter = letters[i];
        /* A reload may have narrowed the rule since it matched, or this replica may not have the
         * letter's schema at hand. */
        g_auto(BodyView) view = query_view(rule->query, letter);
        Truth truth = query_decide(rule->query, &view);
        bool awaits_schema = view.decoded.awaits_schema || redirect_awaits_schema[i];
        if (awaits_schema)
            matches_try_rules(run->later, id_of(letter->id), letter, NULL, 0);
        if (truth != TRUTH_YES || awaits_schema)
            continue;
        note_decision(run, letter,
                      makes_jobs(rule)
                          ? rule_decide(rule, letter, &evidence[i], run->memory, now_us)
                          : (Decision){.verdict = rule_judge(rule, letter, 0, now_us)});
    }
    return true;
}

static void match_again(RuleRun *run, Letter **letters, size_t count)
{
    for (size_t i = 0; i < count; i++)
        matches_try_rules(run->later, id_of(letters[i]->id), letters[i], NULL, 0);
}

/* Goes through the letters that have not changed since they matched, a few at a time. */
static bool consider(RuleRun *run, const Match *matches, size_t count, Error *err)
{
    /* Nothing may change between judging a letter and acting on it. A webhook's letters are locked
     * later, when each is claimed. */
    bool acts_now = run->rule && !run->rule->compensate.webhook;
    if (acts_now && !matches_lock(run->db, matches, count, err))
        return false;
    for (size_t loaded = 0; count > 0; matches += loaded, count -= loaded) {
        g_autoptr(Arena) arena = arena_new();
        size_t wanted = MIN(count, LOAD_LETTERS);
        Id *ids = ARENA_NEW(arena, Id, wanted);
        Letter **letters = ARENA_NEW(arena, Letter *, wanted);
        for (size_t i = 0; i < wanted; i++)
            ids[i] = matches[i].letter;
        if (!letters_load(run->db, ids, wanted, LOAD_BYTES, arena, letters, &loaded, err))
            return false;
        size_t kept = 0;
        for (size_t i = 0; i < loaded; i++)
            if (letters[i] && letters[i]->revision == matches[i].revision &&
                letters[i]->state == STATE__STATE_OPEN)
                letters[kept++] = letters[i];
        if (!run->rule)
            match_again(run, letters, kept);
        else if (!judge_letters(run, letters, kept, arena, err))
            return false;
    }
    return true;
}

static PlanReplayRequest *job_request(const RuleRun *run)
{
    const SendConfig *send = run->rule->send;
    Arena *arena = run->arena;
    PlanReplayRequest *request = PROTO_NEW(arena, plan_replay_request);
    for (size_t i = 0; i < run->chosen_count; i++)
        ARENA_APPEND(arena, request->letter_ids, request->n_letter_ids,
                     id_format(arena, run->chosen[i].letter));
    /* The rule's attempts are the limit. */
    ARENA_APPEND(arena, request->include, request->n_include, INCLUSION__INCLUSION_OVER_LIMIT);
    for (size_t i = 0; i < run->rule->inclusion_count; i++)
        ARENA_APPEND(arena, request->include, request->n_include, run->rule->inclusions[i]);
    request->to = send->to ? send->to : "";
    request->broker = send->broker ? send->broker : "";
    request->note = run->rule->action == ACTION_COMPENSATE ? "compensation" : "";
    request->repair = PROTO_NEW(arena, repair);
    request->repair->patch = run->rule->patch;
    request->repair->fixer = send->fixer ? send->fixer : "";
    request->pace = PROTO_NEW(arena, pace);
    request->pace->rate = send->rate;
    /* A retry is expected to die again now and then, and nobody is there to resume the job. */
    request->pace->max_deaths_value_case = PACE__MAX_DEATHS_VALUE_MAX_DEATHS;
    request->pace->max_deaths = 100;
    return request;
}

static bool start_job(RuleRun *run, Error *err)
{
    PlanOrder order = {run->context->config, job_request(run), run->rule->actor};
    RuleCounts *counts = &run->counts;
    Plan *plan = NULL;
    uint64_t planned = 0;
    if (replay_submit(&order, run->db, run->arena, &plan, err)) {
        planned = plan->total;
        counts->job = id_of(plan->job_id);
        counts->error = plan->n_omissions > 0 ? plan->omissions[0]->text : NULL;
    } else if (err->code == ERROR_INVALID || err->code == ERROR_TOO_LARGE) {
        /* It would be refused again, and hold up every later letter. */
        counts->error = arena_strdup(run->arena, err->message);
    } else {
        return false;
    }
    counts->unsendable += run->chosen_count - planned;
    return true;
}

static bool discard(RuleRun *run, Error *err)
{
    Triage triage = {&triage_discard, id_new(clock_now_us()), run->rule->actor, run->rule->match,
                     .note = ""};
    Id *ids = ARENA_NEW(run->arena, Id, run->chosen_count);
    for (size_t i = 0; i < run->chosen_count; i++)
        ids[i] = run->chosen[i].letter;
    size_t changed = 0;
    if (!triage_apply(run->db, &triage, ids, run->chosen_count, &changed, err))
        return false;
    run->counts.done = changed;
    return true;
}

static bool act(RuleRun *run, Error *err)
{
    if (run->chosen_count == 0)
        return true;
    if (makes_jobs(run->rule))
        return start_job(run, err);
    if (run->rule->action == ACTION_DISCARD)
        return discard(run, err);
    return compensations_add(run->db, run->rule->name, run->chosen, run->chosen_count, err);
}

static bool remember(RuleRun *run, Error *err)
{
    return matches_write(run->db, run->later, err) &&
           (!makes_jobs(run->rule) ||
            loop_memory_save(run->db, run->memory, rule_memory_us(run->rule), err));
}

static bool run_rule(ChoreContext *context, Db *db, const char *name, Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(LoopMemory) memory = loop_memory_new();
    RuleRun run = {context,
                   db,
                   arena,
                   .rule = rule_named(&context->config->rules, name),
                   .memory = memory,
                   .later = matches_new(arena, context->config)};
    size_t limit = makes_jobs(run.rule) ? JOB_LETTERS : CHANGE_LETTERS;
    bool claimed = false;
    Match *matches = NULL;
    size_t count = 0;
    if (!db_begin(db, err) || !rule_claim(db, name, &claimed, err))
        return false;
    if (!claimed)
        return true;
    if (!matches_take(db, name, limit, arena, &matches, &count, err) ||
        !consider(&run, matches, count, err) || !remember(&run, err) || !act(&run, err))
        return false;
    context->more |= count >= limit;
    run.counts.rest_us = count < limit && run.chosen_count > 0 ? REST_US : 0;
    return rule_record(db, name, &run.counts, err) &&
           WITH_FAILPOINTS("rule.commit", db_commit(db, err), err);
}

bool run_due_rules(ChoreContext *context, Error *err)
{
    if (context->config->rules.count == 0)
        return true;
    TextList names = NAMES_OF(context->arena, context->config->rules);
    ARENA_APPEND(context->arena, names.items, names.count, RULE_UNDECIDED);
    bool *due = ARENA_NEW(context->arena, bool, names.count);
    g_autoptr(Db) db = NULL;
    if (!store_acquire(context->store, &db, err) || !rules_find_due(db, names, due, err))
        return false;
    /* One rule's trouble must not stop the others. */
    bool all_done = true;
    for (size_t i = 0; i < names.count; i++) {
        if (due[i] && !run_rule(context, db, names.items[i], err))
            all_done = error_wrap(err, "rule %s", names.items[i]);
        db_rollback(db);
    }
    return all_done;
}
