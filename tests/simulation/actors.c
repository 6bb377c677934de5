/* simulation/actors.c: jobs, the operators who meddle with them, and compensations. */
#include "simulation/world.h"

#include "job/chunk.h"
#include "job/command.h"
#include "job/once_per.h"
#include "job/pace.h"
#include "letter/compensation.h"
#include "protobuf/proto.h"
#include "support/test.h"

#define ACCEPTS(accepted, name) ((accepted)&1U << INCLUSION__INCLUSION_##name)

typedef struct {
    JobRecord record;
    Accepted accepted;
    ChunkItem *items;
    size_t next;
    Chunk chunk; /* Of the next item alone. */
} SimulatedJob;

static void order(World *world, SimulatedJob *job, JobVerb verb)
{
    JobEffects effects = {0};
    Error err;
    job->record.now_us = world->store.now_us;
    if (!job_apply_order(&job->record, &(JobOrder){.verb = verb, .actor = "ann", .note = ""},
                         world->arena, &effects, &err))
        assert_int_equal(err.code, ERROR_CONFLICT);
}

static void claim(World *world, void *subject);

static void go_on(World *world, SimulatedJob *job, ItemResult result)
{
    job->chunk.resend =
        result.is_pending && (job->chunk.resend || job->items[job->next].result == SEND_LOST);
    job->next += !result.is_pending;
    job_update_progress(&job->record, world->arena);
    assert_int_equal(job->record.job->pending, job->record.job->total - job->next);
    if (!job->record.job->end_time)
        world_schedule(world, claim, job);
}

static void settle(World *world, void *subject)
{
    SimulatedJob *job = subject;
    ChunkItem *item = &job->items[job->next];
    StoredLetter *stored = memory_store_find(&world->store, item->letter);
    LetterEvent event;
    assert_true(chunk_release_event(item, &stored->status, job->record.id, &event));
    stored_apply(stored, event);
    item->revision = stored->status.revision;
    uint64_t resent = job->record.job->resent;
    ItemResult result = chunk_count(job->record.job, &job->chunk, item, &stored->status);
    Payment *payment = payment_of(world, stored->letter->message);
    payment->repeats_allowed += (int)(job->record.job->resent - resent);
    TELL(world, "%s has result %d, state %d\n", stored->letter->id + 28, item->result,
         stored->status.state);
    go_on(world, job, result);
}

/* A hazard excuses only what it is about. */
static void allow_for_hazards(World *world, const SimulatedJob *job, const StoredLetter *stored)
{
    Payment *payment = payment_of(world, stored->letter->message);
    payment->repeats_allowed +=
        (ACCEPTS(job->accepted, DOUBTFUL) && stored->status.doubt) ||
        (ACCEPTS(job->accepted, REPLAYED) && stored->status.prior_state == STATE__STATE_REPLAYED);
    payment->mails_allowed += ACCEPTS(job->accepted, FAN_OUT) != 0;
    payment->may_be_lost |= ACCEPTS(job->accepted, NO_WAY_BACK) && world->reach.no_way_back;
}

static void publish(World *world, void *subject)
{
    static const SendResult mishaps[] = {SEND_UNSENT, SEND_FAILED, SEND_IN_DOUBT, SEND_LOST};
    SimulatedJob *job = subject;
    ChunkItem *item = &job->items[job->next];
    const StoredLetter *stored = memory_store_find(&world->store, item->letter);
    item->result =
        world_chance(world, 85) ? SEND_PUBLISHED : mishaps[g_rand_int_range(world->random, 0, 4)];
    if (item->result == SEND_PUBLISHED || (item->result > SEND_FAILED && world_chance(world, 50))) {
        Message message = *stored->letter->message;
        ReplayMark mark = {item->letter, job->record.id, stored->letter->replay_count + 1};
        replay_mark_write(world->arena, &message, REPLAY_HEADER, &mark);
        TELL(world, "%s of payment %td is sent\n", stored->letter->id + 28,
             payment_of(world, &message) - world->payments);
        consumers_publish(world, &message);
    }
    world_schedule(world, settle, job);
}

static void claim(World *world, void *subject)
{
    SimulatedJob *job = subject;
    if (world_chance(world, 10))
        order(world, job,
              world_chance(world, 20)   ? JOB_CANCEL
              : world_chance(world, 50) ? JOB_PAUSE
                                        : JOB_RESUME);
    JobState state = job->record.job->state;
    if (state == JOB_STATE__JOB_STATE_PAUSED)
        world_schedule(world, claim, job);
    if (state != JOB_STATE__JOB_STATE_RUNNING)
        return;
    ChunkItem *item = &job->items[job->next];
    StoredLetter *stored = memory_store_find(&world->store, item->letter);
    item->result = SEND_UNSENT;
    item->held = chunk_may_claim(item, &stored->status);
    if (!item->held) {
        go_on(world, job, chunk_count(job->record.job, &job->chunk, item, &stored->status));
        return;
    }
    stored_claim(&world->store, stored, job->record.id, QUEUE, stored->letter->message);
    allow_for_hazards(world, job, stored);
    world_schedule(world, publish, job);
}

static bool has_value(const SimulatedJob *job, Id value)
{
    for (size_t i = 0; id_is_set(value) && i < job->record.job->total; i++)
        if (id_equal(job->items[i].once_per, value))
            return true;
    return false;
}

void operator_replays(World *world, Accepted accepted, bool once_per_payment)
{
    SimulatedJob *job = ARENA_NEW(world->arena, SimulatedJob, 1);
    Job *counts = PROTO_NEW(world->arena, job);
    *job = (SimulatedJob){.record = {.id = id_new(world->store.now_us), .job = counts},
                          .accepted = accepted};
    OncePer once_per = {.kind = once_per_payment ? ONCE_PER_MESSAGE : ONCE_PER_NOTHING};
    Accepted in_effect =
        accepted | (world->ignores_doubt ? 1U << INCLUSION__INCLUSION_DOUBTFUL : 0);
    for (size_t i = 0; i < world->store.count; i++) {
        const StoredLetter *stored = world->store.letters[i];
        const Letter *letter = stored->letter;
        Id value = once_per_values(&once_per, letter, letter->origin).value;
        if (hazard_of_letter(letter, 5, in_effect) || has_value(job, value) ||
            hazard_of_target(&world->reach, letter, letter->origin, accepted))
            continue;
        ChunkItem item = {
            .letter = stored->status.id, .revision = stored->status.revision, .once_per = value};
        ARENA_APPEND(world->arena, job->items, counts->total, item);
    }
    Error err;
    assert_ok(pace_resolve(world->arena, NULL, &counts->pace, &err));
    counts->state = JOB_STATE__JOB_STATE_PLANNED;
    counts->expire_time = timestamp_new(world->arena, world->store.now_us + HOUR_US);
    order(world, job, JOB_START);
    if (counts->total > 0)
        world_schedule(world, claim, job);
}

typedef struct {
    StoredLetter *stored;
    CompensationStatus status;
    bool has_refunded; /* The webhook knows a repeat by its id. */
} SimulatedCompensation;

static void attempt(World *world, void *subject);

static void hear_webhook(World *world, void *subject)
{
    SimulatedCompensation *compensation = subject;
    StoredLetter *stored = compensation->stored;
    PostOutcome outcome = (PostOutcome)g_rand_int_range(world->random, 0, 3);
    if (outcome == POST_ACCEPTED || (outcome == POST_UNANSWERED && world_chance(world, 50))) {
        payment_of(world, stored->letter->message)->processed += !compensation->has_refunded;
        compensation->has_refunded = true;
        TELL(world, "%s is refunded\n", stored->letter->id + 28);
    }
    PostEvents events = compensation_events(&compensation->status, &stored->status,
                                            compensation->status.attempts, outcome);
    for (size_t i = 0; i < events.count; i++)
        stored_apply(stored, events.items[i]);
    compensation->status.held = false;
    compensation->status.revision = stored->status.revision;
    if (outcome != POST_ACCEPTED && compensation->status.attempts < 3)
        world_schedule(world, attempt, compensation);
}

static void attempt(World *world, void *subject)
{
    SimulatedCompensation *compensation = subject;
    if (!compensation_may_claim(&compensation->status, &compensation->stored->status))
        return;
    stored_apply(compensation->stored, LETTER_CLAIMED);
    compensation->status.held = true;
    compensation->status.attempts++;
    world_schedule(world, hear_webhook, compensation);
}

/* A rule matches a letter as it arrives, and acts later. */
void rule_compensates(World *world)
{
    if (world->store.count == 0)
        return;
    SimulatedCompensation *compensation = ARENA_NEW(world->arena, SimulatedCompensation, 1);
    compensation->stored = world->store.letters[world->store.count - 1];
    compensation->status.revision = compensation->stored->status.revision;
    if (compensation->status.revision <= 2 && !id_is_set(compensation->stored->status.job))
        world_schedule(world, attempt, compensation);
}
