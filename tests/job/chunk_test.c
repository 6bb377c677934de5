/* job/chunk_test.c: each result goes into one count. */
#include "job/chunk.h"

#include "protobuf/proto.h"
#include "support/test.h"

static const char *counts_of(Arena *arena, const Job *job, ItemResult result)
{
    return arena_printf(arena, "%s%s%s%s%s%s%s%s", result.is_pending ? "pending" : "",
                        job->published ? "published" : "", job->failed ? "failed" : "",
                        job->skipped ? "skipped" : "", job->cancelled ? "cancelled" : "",
                        job->in_doubt ? "in doubt" : "", job->unrepaired ? ", unrepaired" : "",
                        job->resent ? ", resent" : "");
}

enum {
    UNHELD = 1,
    RESEND = 2,
    DIED = 4,
    CANCELLED = 8,
};

static void each_item_is_counted_as_listed(void **state)
{
    static const struct {
        SendResult result;
        int circumstances;
        const char *counts;
    } rows[] = {
        {SEND_PUBLISHED, 0, "published"},
        {SEND_PUBLISHED, RESEND, "published, resent"},
        {SEND_FAILED, 0, "failed"},
        {SEND_FAILED, RESEND, "in doubt, resent"},
        {SEND_IN_DOUBT, 0, "in doubt"},
        {SEND_IN_DOUBT, DIED, "published"},
        {SEND_MAYBE_EVICTED, 0, "in doubt"},
        {SEND_MAYBE_EVICTED, DIED, "published"},
        {SEND_UNSENT, 0, "pending"},
        {SEND_UNSENT, CANCELLED, "cancelled"},
        {SEND_UNSENT, CANCELLED | RESEND, "in doubt"},
        {SEND_UNSENT, UNHELD, "skipped"},
        {SEND_UNSENT, UNHELD | RESEND | DIED, "published"},
        {SEND_LOST, 0, "pending"},
        {SEND_LOST, CANCELLED, "in doubt"},
        {SEND_LOST, RESEND, "in doubt, resent"},
        {SEND_SKIPPED, UNHELD, "skipped"},
        {SEND_UNREPAIRED, UNHELD, "skipped, unrepaired"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        int is = rows[i].circumstances;
        Job *job = PROTO_NEW(*state, job);
        job->state = is & CANCELLED ? JOB_STATE__JOB_STATE_CANCELLED : JOB_STATE__JOB_STATE_RUNNING;
        ChunkItem item = {.result = rows[i].result, .held = !(is & UNHELD), .detail = "why"};
        LetterStatus status = {.state = is & DIED ? STATE__STATE_DIED_AGAIN : STATE__STATE_OPEN};
        ItemResult result = chunk_count(job, &(Chunk){.resend = is & RESEND}, &item, &status);
        assert_string_equal(counts_of(*state, job, result), rows[i].counts);
        assert_row(i, result.failure != 0, job->failed + job->in_doubt + job->unrepaired > 0);
    }
}

static void a_job_claims_what_it_planned_and_releases_only_what_it_holds(G_GNUC_UNUSED void **state)
{
    Id job = id_floor(1000000);
    ChunkItem item = {.revision = 3};
    LetterEvent event;
    assert_true(chunk_may_claim(&item, &(LetterStatus){.state = STATE__STATE_OPEN, .revision = 3}));
    assert_false(
        chunk_may_claim(&item, &(LetterStatus){.state = STATE__STATE_OPEN, .revision = 4}));
    assert_false(
        chunk_may_claim(&item, &(LetterStatus){.state = STATE__STATE_REPLAYING, .revision = 3}));
    assert_false(chunk_may_claim(&item, NULL));
    item.held = true;
    assert_true(chunk_release_event(
        &item, &(LetterStatus){.state = STATE__STATE_REPLAYING, .job = job}, job, &event));
    assert_false(
        chunk_release_event(&item, &(LetterStatus){.state = STATE__STATE_REPLAYING}, job, &event));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(each_item_is_counted_as_listed),
        ARENA_TEST(a_job_claims_what_it_planned_and_releases_only_what_it_holds),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
