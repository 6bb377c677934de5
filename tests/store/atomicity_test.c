/* Each transaction of a letter's life, with its first statement failed, then its second, and so on.
 * Until one runs through, the store must be as it was. */
#include "base/clock.h"
#include "base/failpoint.h"
#include "letter/replay_mark.h"
#include "protobuf/proto.h"
#include "store/archive/due.h"
#include "store/archive/rebuild.h"
#include "store/causes/tally.h"
#include "store/jobs/chunks.h"
#include "store/jobs/eviction.h"
#include "store/jobs/plans.h"
#include "store/letters/months.h"
#include "store/pg/statement.h"
#include "support/store_fixture.h"

enum {
    LETTERS = 4
};

/* What one step leaves for the next. */
typedef struct {
    StoreFixture *f;
    Arrival *arrivals[LETTERS];
    size_t count;
    Receipt receipts[LETTERS];
    Id job;
    JobVerb verb;
    Lease lease;
    Chunk chunk;
    RunOrder run;
} Life;

typedef bool Work(Life *life, Db *db, Error *err);

static int64_t digest(StoreFixture *f)
{
    return fixture_number(
        f, "SELECT sum(hashtext(query_to_xml(format('SELECT t::text FROM %I t ORDER BY 1', name),"
           " true, false, '')::text)) FROM unnest('{letter, block, hold, sent, timeline,"
           " dedupe, unpaired, pair_key, cause, delta, folded_counter, folded_trend, event, audit, "
           "job, job_chunk, job_failure, job_death,"
           " once_claim, target_limit, archive_run}'::text[]) AS name");
}

static bool attempt(Life *life, Work *work, int statements_spared, Error *err)
{
    g_autoptr(Db) db = NULL;
    Error unused;
    assert_true(store_acquire(life->f->store, &db, err));
    assert_true(failpoints_arm(
        arena_printf(life->f->arena, "store.statement=once@%d", statements_spared), &unused));
    bool done = work(life, db, err);
    assert_true(failpoints_arm("store.statement=off", &unused));
    return done;
}

static void sweep(Life *life, Work *work)
{
    int64_t before = digest(life->f);
    int spared = 0;
    for (Error err; !attempt(life, work, spared, &err); spared++) {
        if (!strstr(err.message, "failpoint store.statement"))
            test_fail(err.message, __FILE__, __LINE__);
        assert_int_equal(digest(life->f), before);
    }
    assert_int_not_equal(spared, 0);
}

static bool store(Life *life, Db *db, Error *err)
{
    Receipt *each[LETTERS];
    for (size_t i = 0; i < life->count; i++)
        each[i] = &life->receipts[i];
    return intake_store(life->f->intake, db, life->arrivals, each, life->count, err);
}

static Life with_letters(StoreFixture *f)
{
    Life life = {.f = f, .count = LETTERS, .job = id_new(clock_now_us())};
    for (size_t i = 0; i < LETTERS; i++)
        life.arrivals[i] = fixture_report(f, "pay", "boom", arena_printf(f->arena, "%zu", i));
    sweep(&life, store);
    return life;
}

static bool plan(Life *life, Db *db, Error *err)
{
    Arena *arena = life->f->arena;
    Candidate candidates[LETTERS];
    for (size_t i = 0; i < LETTERS; i++)
        candidates[i] =
            (Candidate){.letter = life->receipts[i].id,
                        .revision = fixture_get(life->f, life->receipts[i].id)->revision};
    JobRecord record = {
        .id = life->job, .job = PROTO_NEW(arena, job), .to_broker = "", .to_queue = ""};
    record.job->total = LETTERS;
    record.job->pace = PROTO_NEW(arena, pace);
    PlanGroup *groups = NULL;
    size_t count = 0;
    return db_begin(db, err) && plan_add(db, life->job, candidates, LETTERS, err) &&
           plan_freeze(db, life->job, (PlanRules){.chunk_letters = JOB_CHUNK_LETTERS}, arena,
                       &groups, &count, err) &&
           job_create(db, &record, PROTO_NEW(arena, repair), (Numbers){0}, HOUR_US, err) &&
           db_commit(db, err);
}

static bool apply_decision(Life *life, Db *db, Error *err)
{
    JobOrder order = {.verb = life->verb, .actor = "ana", .note = "", .rate = 5};
    Job *job = NULL;
    return db_begin(db, err) && job_command(db, life->job, &order, life->f->arena, &job, err) &&
           db_commit(db, err);
}

static void command(Life *life, JobVerb verb)
{
    life->verb = verb;
    sweep(life, apply_decision);
}

static void assert_refused(Life *life, JobVerb verb)
{
    Error err;
    life->verb = verb;
    assert_false(apply_decision(life, life->f->db, &err));
    assert_int_equal(err.code, ERROR_CONFLICT);
    db_rollback(life->f->db);
}

static bool take_lease(Life *life, Db *db, Error *err)
{
    return job_lease_take(db, NULL, 0, true, &life->lease, err);
}

static bool claim(Life *life, Db *db, Error *err)
{
    bool claimed = false;
    Job redirected = JOB__INIT;
    redirected.id = id_format(life->f->arena, life->job);
    ARENA_APPEND(life->f->arena, redirected.redirects, redirected.n_redirects,
                 PROTO_NEW(life->f->arena, applied_redirect));
    if (!job_chunk_next(db, life->job, LETTERS, life->f->arena, &life->chunk, err) ||
        !job_chunk_find_redirects(db, &redirected, &life->chunk, err))
        return false;
    for (size_t i = 0; i < life->chunk.count; i++) {
        life->chunk.items[i].target = life->arrivals[0]->letter->origin;
        life->chunk.items[i].once_per = life->chunk.items[i].letter;
    }
    return job_chunk_claim(db, life->lease, &life->chunk, &claimed, err);
}

static Life with_letters_held(StoreFixture *f)
{
    Life life = with_letters(f);
    Error err;
    assert_ok(plan(&life, f->db, &err));
    command(&life, JOB_START);
    sweep(&life, take_lease);
    sweep(&life, claim);
    assert_int_equal(fixture_search(f, "state:replaying", true, LETTERS).count, LETTERS);
    return life;
}

static bool settle(Life *life, Db *db, Error *err)
{
    return job_chunk_settle(db, life->lease, PROTO_NEW(life->f->arena, job), &life->chunk, err);
}

static bool recover(Life *life, Db *db, Error *err)
{
    return job_chunks_recover(db, life->lease, err);
}

/* It looks for more after its commit, so a failure may come with the work done. */
static void sweep_recovery(Life *life)
{
    Error err;
    for (int spared = 0; !attempt(life, recover, spared, &err); spared++)
        assert_non_null(strstr(err.message, "failpoint store.statement"));
}

static bool explain(Life *life, Db *db, Error *err)
{
    return job_set_detail(db, life->lease, "waiting", err);
}

static bool next_step(Life *life, Db *db, Error *err)
{
    return job_begin_next_step(db, life->lease, err);
}

static bool pause_itself(Life *life, Db *db, Error *err)
{
    SafeguardDecision decision = {.pause = PAUSE_REASON__PAUSE_REASON_DEATHS, .detail = "deaths"};
    return job_pause_itself(db, life->lease, decision, err);
}

static bool release(Life *life, Db *db, Error *err)
{
    return job_lease_release(db, life->lease, 0, "", err);
}

static const Job *job_of(Life *life)
{
    JobRecord record;
    Error err;
    fixture_check_counters(life->f);
    assert_ok(job_get(life->f->db, life->job, life->f->arena, &record, &err));
    return record.job;
}

static void a_job_records_each_result_and_a_second_death(void **state)
{
    Life life = with_letters_held(*state);
    const SendResult results[LETTERS] = {SEND_PUBLISHED, SEND_FAILED, SEND_IN_DOUBT, SEND_UNSENT};
    for (size_t i = 0; i < LETTERS; i++)
        life.chunk.items[i].result = results[i];
    ReplayMark mark = {life.receipts[0].id, life.job, 1};
    life.count = 1;
    life.arrivals[0] = fixture_drained(life.f, "pay", "0");
    replay_mark_write(life.f->arena, life.arrivals[0]->letter->message, REPLAY_HEADER, &mark);

    sweep(&life, store);
    command(&life, JOB_CANCEL);
    sweep(&life, settle);

    const Job *job = job_of(&life);
    const uint64_t ones[] = {job->published, job->failed, job->in_doubt, job->cancelled,
                             job->died_again};
    for (size_t i = 0; i < G_N_ELEMENTS(ones); i++)
        assert_int_equal(ones[i], 1);
    command(&life, JOB_CANCEL);
    assert_refused(&life, JOB_START);
    assert_refused(&life, JOB_PAUSE);
    assert_refused(&life, JOB_RESUME);
    assert_refused(&life, JOB_SET_RATE);
}

static void letters_whose_workers_were_lost_twice_stay_in_doubt(void **state)
{
    Life life = with_letters_held(*state);
    sweep_recovery(&life);
    sweep(&life, claim);
    sweep_recovery(&life);

    assert_int_equal(job_of(&life)->in_doubt, LETTERS);
    assert_int_equal(fixture_search(life.f, "state:open is:doubtful", true, LETTERS).count,
                     LETTERS);
}

static void letters_that_left_the_store_are_skipped(void **state)
{
    Life life = with_letters_held(*state);
    Error err;
    sweep(&life, settle);
    assert_ok(db_script(life.f->db, "TRUNCATE letter, delta", &err));

    sweep(&life, claim);

    assert_int_equal(job_of(&life)->skipped, LETTERS);
    assert_refused(&life, JOB_CANCEL);
}

static void a_job_is_steered_by_operators_and_its_worker(void **state)
{
    Life life = with_letters_held(*state);
    sweep(&life, settle);
    sweep(&life, explain);
    sweep(&life, next_step);
    command(&life, JOB_RESUME);
    command(&life, JOB_SET_RATE);
    sweep(&life, pause_itself);
    command(&life, JOB_RESUME);
    command(&life, JOB_PAUSE);
    command(&life, JOB_PAUSE);
    sweep(&life, pause_itself);
    sweep(&life, release);

    const Job *job = job_of(&life);
    assert_int_equal(job->state, JOB_STATE__JOB_STATE_PAUSED);
    assert_int_equal(job->pause_reason, PAUSE_REASON__PAUSE_REASON_OPERATOR);
    assert_int_equal(job->pending, LETTERS);
}

static bool record_eviction(Life *life, Db *db, Error *err)
{
    SafeguardDecision decision = {.pause = PAUSE_REASON__PAUSE_REASON_OVERFLOW, .detail = "full"};
    Evicted evicted = {.kept = 1, .lost = 2, .limit = 1};
    return job_record_eviction(db, life->lease, life->arrivals[0]->letter->origin, evicted,
                               decision, err);
}

static bool find_limit(Life *life, Db *db, Error *err)
{
    Arena *arena = life->f->arena;
    Target *target = PROTO_NEW(arena, target);
    target->broker = life->arrivals[0]->letter->origin->broker;
    target->queue = life->arrivals[0]->letter->origin->queue;
    int64_t *limits = NULL;
    if (!targets_limits(db, &target, 1, PROTO_NEW(arena, pace), 0, arena, &limits, err))
        return false;
    assert_int_equal(limits[0], 1);
    return true;
}

static void an_eviction_that_is_recorded_twice_counts_once(void **state)
{
    Life life = with_letters_held(*state);
    for (size_t i = 0; i + 1 < LETTERS; i++)
        life.chunk.items[i].result = SEND_PUBLISHED;
    sweep(&life, settle);

    sweep(&life, record_eviction);
    sweep(&life, record_eviction);

    sweep(&life, find_limit);
    const Job *job = job_of(&life);
    assert_int_equal(job->published, 1);
    assert_int_equal(job->in_doubt, 2);
    assert_int_equal(fixture_search(life.f, "state:open is:doubtful", true, LETTERS).count, 2);
}

static void a_commit_in_doubt_is_looked_for_and_not_repeated(void **state)
{
    StoreFixture *f = *state;
    Life life = {.f = f, .count = 1, .arrivals = {fixture_report(f, "pay", "boom", "1")}};
    Error err;
    assert_ok(failpoints_arm("intake.commit.after=once", &err));
    assert_false(store(&life, f->db, &err));

    sweep(&life, store);

    assert_int_equal(fixture_number(f, "SELECT count(*) FROM letter"), 1);
}

static bool fold(G_GNUC_UNUSED Life *life, Db *db, Error *err)
{
    return tallies_fold_pending(db, err);
}

static void folding_changes_no_count(void **state)
{
    StoreFixture *f = *state;
    for (int round = 0; round < 2; round++) {
        Life life = with_letters(f);
        fixture_check_counters(f);

        sweep(&life, fold);

        fixture_check_counters(f);
        assert_int_equal(fixture_number(f, "SELECT count(*) FROM delta"), 0);
    }
}

static bool evict_all_but_one(Life *life, Db *db, Error *err)
{
    int month = month_of_id(life->receipts[0].id);
    uint64_t count = 0;
    DueLetters due;
    g_autoptr(GArray) changed = g_array_new(false, false, sizeof(Id));
    if (!due_count(db, &life->run, month, &count, err) ||
        !due_list(db, &life->run, month, (Id){0}, count - 1, life->f->arena, &due, err) ||
        !stored_revisions(db, &life->receipts[0].id, 1, life->f->arena, &(DueLetters){0}, err))
        return false;
    return due_delete(db, &life->run, due, changed, err);
}

static bool reclaim(Life *life, Db *db, Error *err)
{
    return month_reclaim(db, life->run.lease, month_of_id(life->receipts[0].id), err);
}

static void a_month_is_evicted_and_swapped(void **state)
{
    StoreFixture *f = *state;
    Life life = with_letters(f);
    int64_t later_us = clock_now_us() + HOUR_US;
    RunOrder order = {id_new(clock_now_us()), "ana", "", false, later_us, later_us, {{0}}};
    Error err;
    assert_ok(run_add(f->db, &order, LETTERS, &err) &&
              run_start(f->db, HOUR_US, f->arena, &life.run, &err) &&
              db_execute(f->db, "INSERT INTO archive_month VALUES ($1, 1, '', false)",
                         DB_VALUES(db_int4(month_of_id(life.receipts[0].id))), &err));
    const char *partition = "SELECT tableoid::int8 FROM letter LIMIT 1";
    int64_t first_partition = fixture_number(f, partition);

    sweep(&life, evict_all_but_one);
    sweep(&life, reclaim);

    assert_int_equal(fixture_search(f, "", true, LETTERS).count, 1);
    assert_int_not_equal(fixture_number(f, partition), first_partition);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        STORE_TEST(a_job_records_each_result_and_a_second_death),
        STORE_TEST(letters_whose_workers_were_lost_twice_stay_in_doubt),
        STORE_TEST(letters_that_left_the_store_are_skipped),
        STORE_TEST(a_job_is_steered_by_operators_and_its_worker),
        STORE_TEST(an_eviction_that_is_recorded_twice_counts_once),
        STORE_TEST(a_commit_in_doubt_is_looked_for_and_not_repeated),
        STORE_TEST(folding_changes_no_count),
        STORE_TEST(a_month_is_evicted_and_swapped),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
