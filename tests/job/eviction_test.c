/* job/eviction_test.c: the guard against a model of a queue that drops its oldest messages. */
#include "job/eviction.h"

#include "support/test.h"

#include <math.h>

#define SEND_US 50
#define ANSWER_US 2000

typedef struct {
    int64_t limit; /* 0 is none. */
    int64_t live;  /* At first. */
    double rate;   /* Of its consumer, a second. */
    int64_t burst; /* The consumer takes that many at once. */
} Setting;

/* Messages are numbered as they come, so the job's first is number `live`. */
typedef struct {
    Setting setting;
    int64_t head;
    int64_t tail;
    double appetite;
    int64_t now_us;
    int64_t evicted;
    int64_t first_evicted;
    int64_t last_evicted;
} Queue;

static int64_t depth_of(const Queue *queue)
{
    return queue->tail - queue->head;
}

static void pass(Queue *queue, int64_t time_us)
{
    queue->now_us += time_us;
    queue->appetite += queue->setting.rate * (double)time_us / SECOND_US;
    int64_t wanted =
        (int64_t)floor(queue->appetite / (double)queue->setting.burst) * queue->setting.burst;
    queue->appetite -= (double)wanted;
    queue->head += MIN(wanted, depth_of(queue));
}

static void send_one(Queue *queue)
{
    queue->tail++;
    if (queue->setting.limit > 0 && depth_of(queue) > queue->setting.limit) {
        queue->first_evicted = queue->evicted++ == 0 ? queue->head : queue->first_evicted;
        queue->last_evicted = queue->head++;
    }
    pass(queue, SEND_US);
}

/* True when the guard has stopped it. */
static bool replay(Queue *queue, EvictionGuard *guard, int64_t letters)
{
    while (guard->sent < letters) {
        DepthSample sample = {.depth_before = depth_of(queue),
                              .has_consumers = queue->setting.rate > 0};
        int64_t room = eviction_room(guard, sample.depth_before);
        int64_t began_us = queue->now_us;
        assert_true(room >= 1);
        for (; sample.confirmed < MIN(MIN(room, 500), letters - guard->sent); sample.confirmed++)
            send_one(queue);
        pass(queue, ANSWER_US);
        sample.depth_after = depth_of(queue);
        sample.elapsed_us = queue->now_us - began_us;
        sample.is_last = guard->sent + sample.confirmed == letters;
        int64_t rest_us = eviction_note_batch(guard, sample);
        pass(queue, rest_us);
        if (rest_us > 0 && eviction_note_rest(guard, depth_of(queue), rest_us))
            return true;
    }
    return false;
}

static void check_extent(size_t row, const Queue *queue, const EvictionGuard *guard)
{
    Evicted evicted = eviction_extent(guard);
    assert_row(row, queue->last_evicted < queue->tail - evicted.kept, true);
    assert_row(row, queue->first_evicted >= queue->tail - evicted.kept - evicted.lost, true);
    assert_in_range(eviction_safe_depth(0, evicted.limit, evicted.limit), 1, queue->setting.limit);
}

static void
a_limit_is_found_at_a_small_cost_and_all_that_was_evicted_is_named(G_GNUC_UNUSED void **state)
{
    static const struct {
        Setting setting;
        int64_t most_evicted;
    } rows[] = {
        {{100, 50, 0, 1}, 2},      {{100, 100, 0, 1}, 2},   {{1, 0, 0, 1}, 9},
        {{1, 1, 0, 1}, 2},         {{137, 50, 0, 1}, 10},   {{10000, 0, 0, 1}, 2},
        {{12345, 0, 0, 1}, 502},   {{100, 50, 20, 1}, 25},  {{100, 50, 300, 1}, 25},
        {{1000, 0, 1000, 1}, 250}, {{100, 0, 100, 10}, 25},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        Queue queue = {rows[i].setting, .tail = rows[i].setting.live};
        EvictionGuard guard = {0};
        assert_row(i, replay(&queue, &guard, 20000), true);
        assert_in_range(queue.evicted, 1, rows[i].most_evicted);
        check_extent(i, &queue, &guard);
    }
}

static void the_last_batch_is_judged_by_itself(G_GNUC_UNUSED void **state)
{
    Queue queue = {{137, 50, 0, 1}, .tail = 50};
    EvictionGuard guard = {0};
    assert_true(replay(&queue, &guard, 88));
    assert_int_equal(eviction_extent(&guard).lost, queue.evicted);
}

static void
with_other_senders_none_of_the_jobs_messages_is_known_to_be_kept(G_GNUC_UNUSED void **state)
{
    Queue queue = {.setting = {100, 0, 0, 1}};
    EvictionGuard guard = {0};
    assert_false(replay(&queue, &guard, 10));
    send_one(&queue);
    assert_true(replay(&queue, &guard, 500));
    assert_int_equal(eviction_extent(&guard).kept, 0);
    assert_true(eviction_extent(&guard).lost >= guard.sent);
}

static void a_step_that_consumers_would_outrun_is_not_tried(G_GNUC_UNUSED void **state)
{
    EvictionGuard guard = {0};
    eviction_room(&guard, 1000);
    DepthSample sample = {1000, 1, 1000, .elapsed_us = ANSWER_US, .has_consumers = true};
    int64_t rest_us = eviction_note_batch(&guard, sample);
    assert_true(rest_us > 0);

    assert_false(eviction_note_rest(&guard, 100, rest_us));

    assert_int_equal(eviction_room(&guard, 1000), 1);
}

/* It took 3 of the last 8 as they came, and looks again half a second later. */
static void a_consumer_that_polls_is_not_taken_for_eviction(G_GNUC_UNUSED void **state)
{
    for (int64_t earlier_depth = 0; earlier_depth <= 20; earlier_depth += 20) {
        EvictionGuard guard = {0};
        eviction_room(&guard, earlier_depth);
        DepthSample sample = {0, 8, 5, .elapsed_us = ANSWER_US, .is_last = true};

        int64_t rest_us = eviction_note_batch(&guard, sample);

        assert_false(eviction_note_rest(&guard, rest_us > SECOND_US / 2 ? 0 : 5, rest_us));
    }
}

static Setting random_setting(GRand *random, bool has_limit)
{
    Setting setting = {.limit = has_limit ? g_rand_int_range(random, 50, 3000) : 0,
                       .rate = pow(10, g_rand_double_range(random, 0, has_limit ? 3.6 : 4.5)),
                       .burst = g_rand_boolean(random) ? 1 : g_rand_int_range(random, 2, 20)};
    setting.live = g_rand_int_range(random, 0, 50);
    return setting;
}

static void a_queue_without_a_limit_is_never_taken_for_full(G_GNUC_UNUSED void **state)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (size_t i = 0; i < 1000; i++) {
        Queue queue = {.setting = random_setting(random, false)};
        queue.tail = queue.setting.live;
        EvictionGuard guard = {0};
        bool stopped = replay(&queue, &guard, g_rand_int_range(random, 1, 10000));
        assert_row(i, stopped, false);
    }
}

/* A consumer that can empty the queue within a rest can hide the limit. */
static void
no_eviction_goes_unnoticed_behind_up_to_4000_messages_a_second(G_GNUC_UNUSED void **state)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    for (size_t i = 0; i < 1000; i++) {
        Queue queue = {.setting = random_setting(random, true)};
        queue.tail = queue.setting.live;
        EvictionGuard guard = {0};
        bool stopped = replay(&queue, &guard, 20000);
        assert_row(i, stopped, queue.evicted > 0);
        if (stopped)
            check_extent(i, &queue, &guard);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(a_limit_is_found_at_a_small_cost_and_all_that_was_evicted_is_named),
        ARENA_TEST(the_last_batch_is_judged_by_itself),
        ARENA_TEST(with_other_senders_none_of_the_jobs_messages_is_known_to_be_kept),
        ARENA_TEST(a_step_that_consumers_would_outrun_is_not_tried),
        ARENA_TEST(a_consumer_that_polls_is_not_taken_for_eviction),
        ARENA_TEST(a_queue_without_a_limit_is_never_taken_for_full),
        ARENA_TEST(no_eviction_goes_unnoticed_behind_up_to_4000_messages_a_second),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
