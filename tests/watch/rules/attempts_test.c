/* watch/rules/attempts_test.c: a rule against consumers that retry by themselves, in simulated
 * time. */
#include "base/clock.h"
#include "support/test.h"
#include "watch/rules/attempts.h"

#define START_US (20000 * DAY_US)

enum {
    ATTEMPTS = 3,
    SENDS_MAX = 1000, /* Ends a loop that the rule does not. */
    SEEDS = 1000,
};

static const SendConfig usual = {.after_us = SECOND_US,
                                 .backoff = 2,
                                 .max_delay_us = DAY_US,
                                 .attempts = ATTEMPTS,
                                 .max_age_us = HOUR_US};

typedef enum {
    ID_NONE,
    ID_KEPT,
    ID_FRESH,
} IdHabit;

typedef struct Payment Payment;
struct Payment {
    const char *body; /* In it, # is its number and @ counts its failures. */
    unsigned number;
    IdHabit id;
    bool keeps_failing;
    unsigned keeps_header; /* A bit for each send whose return is linked to it. */
    Payment *next;         /* It first fails just after this one was sent. */

    unsigned sends;
    int64_t sent_us[ATTEMPTS];
    bool is_left_open;
};

typedef struct {
    int64_t due_us;
    Payment *payment;
    Letter *letter;
} Due;

typedef struct {
    Arena *arena;
    SendConfig send;
    RuleConfig rule;
    GQueue due;
    int64_t consumer_us;
    unsigned letters;
} World;

static World *world_new(Arena *arena)
{
    World *world = ARENA_NEW(arena, World, 1);
    *world = (World){.arena = arena, .send = usual, .consumer_us = 50 * MILLISECOND_US};
    static const Query everything = {.text = ""};
    world->rule = (RuleConfig){.query = &everything, .action = ACTION_REPLAY, .send = &world->send};
    return world;
}

static int sooner_first(const void *a, const void *b, void *unused G_GNUC_UNUSED)
{
    return ((const Due *)a)->due_us <= ((const Due *)b)->due_us ? -1 : 1;
}

static void fail_at(World *world, Payment *payment, const Letter *previous, int64_t at_us)
{
    Arena *arena = world->arena;
    g_autoptr(GString) body = g_string_new(payment->body);
    g_string_replace(body, "#", arena_printf(arena, "%u", payment->number), 0);
    g_string_replace(body, "@", arena_printf(arena, "%u", payment->sends), 0);
    Letter *letter = letter_new(arena);
    letter->id = arena_printf(arena, "letter %u", ++world->letters);
    letter->origin->queue = "pay";
    letter->receive_time = timestamp_new(arena, at_us);
    letter->message = PROTO_NEW(arena, message);
    message_set_body(letter->message, bytes_copy(arena, bytes_of(body->str, body->len)));
    if (payment->id != ID_NONE)
        letter->message->id = bytes_of_string(
            payment->id == ID_FRESH ? letter->id : arena_printf(arena, "%u", payment->number));
    if (previous) {
        letter->previous_id = previous->id;
        letter->replay_count = previous->replay_count + 1;
    }
    Due *due = ARENA_NEW(arena, Due, 1);
    *due = (Due){at_us + rule_delay_us(&world->rule, letter->replay_count), payment, letter};
    g_queue_insert_sorted(&world->due, due, sooner_first, NULL);
}

static void consume(World *world, const Due *sent)
{
    Payment *payment = sent->payment;
    int64_t at_us = sent->due_us + world->consumer_us;
    bool is_linked = payment->sends < ATTEMPTS && payment->keeps_header >> payment->sends & 1;
    if (payment->sends < ATTEMPTS)
        payment->sent_us[payment->sends] = sent->due_us;
    if (++payment->sends < SENDS_MAX && payment->keeps_failing)
        fail_at(world, payment, is_linked ? sent->letter : NULL, at_us);
    if (payment->next)
        fail_at(world, payment->next, NULL, at_us);
}

static void run(World *world)
{
    g_autoptr(LoopMemory) memory = loop_memory_new();
    for (Due *due; (due = g_queue_pop_head(&world->due));) {
        LoopEvidence evidence = loop_evidence_of(&world->rule, due->letter);
        Decision decision = rule_decide(&world->rule, due->letter, &evidence, memory, due->due_us);
        if (decision.verdict == VERDICT_ACT) {
            consume(world, due);
        } else if (decision.verdict == VERDICT_WAIT) {
            due->due_us += decision.wait_us;
            g_queue_insert_sorted(&world->due, due, sooner_first, NULL);
        } else {
            due->payment->is_left_open = decision.verdict == VERDICT_EXHAUSTED;
        }
    }
}

/* `count` like `model`, numbered from its number, which first fail `every_us` apart. */
static Payment *add_payments(World *world, Payment model, unsigned count, int64_t from_us,
                             int64_t every_us)
{
    Payment *payments = ARENA_NEW(world->arena, Payment, count);
    for (unsigned i = 0; i < count; i++) {
        payments[i] = model;
        payments[i].number += i;
        fail_at(world, &payments[i], NULL, START_US + from_us + i * every_us);
    }
    return payments;
}

static Payment *add_sequence(World *world, Payment model, unsigned count)
{
    Payment *payments = ARENA_NEW(world->arena, Payment, count);
    for (unsigned i = 0; i < count; i++) {
        payments[i] = model;
        payments[i].number += i;
        payments[i].next = i + 1 < count ? &payments[i + 1] : NULL;
    }
    fail_at(world, payments, NULL, START_US);
    return payments;
}

static void check_sends(const Payment *payments, size_t count, unsigned least, unsigned most,
                        const char *where)
{
    for (const Payment *each = payments; each < payments + count; each++)
        if (each->sends < least || each->sends > most || each->is_left_open != each->keeps_failing)
            fail_msg("%s: %s with #%u and id habit %d was sent %u times", where, each->body,
                     each->number, each->id, each->sends);
}

static const char *const loops[] = {
    "{\"order\": #, \"try\": @}",
    "{\"order\": #, \"currency\": \"EUR\", \"shop\": \"s1\", \"n\": @}",
    "{\"user\": \"u#\", \"shop\": \"s1\", \"sent_at\": 170000000@}",
    "{\"user\": \"u#\", \"shop\": \"s1\", \"n\": @}",
    "<job n=\"@\"><user>u#</user></job>",
    "invoice-# attempt @",
    "\x0a\x08pay0000#\x10@",
    "#",
};

static void a_loop_ends_within_its_attempts_and_backs_off(void **state)
{
    for (size_t i = 0; i < G_N_ELEMENTS(loops); i++) {
        for (IdHabit id = ID_NONE; id <= ID_FRESH; id++) {
            for (unsigned headers = 0; headers < 1 << ATTEMPTS; headers++) {
                World *world = world_new(*state);
                Payment model = {loops[i], 7, id, .keeps_failing = true, .keeps_header = headers};
                Payment *payment = add_payments(world, model, 1, 0, 0);
                run(world);
                check_sends(payment, 1, ATTEMPTS, ATTEMPTS, "alone");
                assert_true(payment->sent_us[1] - payment->sent_us[0] > 2 * SECOND_US);
                assert_true(payment->sent_us[2] - payment->sent_us[1] > 4 * SECOND_US);
            }
        }
    }
}

static void many_loops_end_and_their_background_is_all_sent(void **state G_GNUC_UNUSED)
{
    for (guint32 seed = 0; seed < SEEDS; seed++) {
        g_autoptr(Arena) arena = arena_new();
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        const char *where = arena_printf(arena, "seed %u", seed);
        World *world = world_new(arena);
        world->send.after_us = g_rand_int_range(random, 0, 3) * SECOND_US;
        world->consumer_us = g_rand_int_range(random, 1, 3000) * MILLISECOND_US;
        Payment model = {.body = loops[seed % G_N_ELEMENTS(loops)],
                         .number = 100,
                         .id = (IdHabit)g_rand_int_range(random, ID_NONE, ID_FRESH + 1)};
        Payment *background =
            add_payments(world, model, 60, 0, g_rand_int_range(random, 10, 900) * MILLISECOND_US);
        unsigned count = (unsigned)g_rand_int_range(random, 1, 60);
        model.number = 500;
        model.keeps_failing = true;
        Payment *looping =
            add_payments(world, model, count, g_rand_int_range(random, 0, 5) * SECOND_US,
                         g_rand_int_range(random, 0, 200) * MILLISECOND_US);
        run(world);
        /* Until a shared trait is known to be common, a loop may get another's attempts. */
        check_sends(looping, count, 1, ATTEMPTS, where);
        check_sends(background, 60, 1, 1, where);
    }
}

static void equal_messages_that_loop_together_end_too(void **state)
{
    World *world = world_new(*state);
    Payment model = {.body = "{\"task\": \"sync\", \"retries\": @}", .keeps_failing = true};
    Payment *payments = add_payments(world, model, 200, 0, MILLISECOND_US);
    run(world);
    check_sends(payments, 200, ATTEMPTS, ATTEMPTS, "together");
}

static void a_message_that_is_produced_again_and_again_never_gets_to_loop(void **state)
{
    World *world = world_new(*state);
    Payment model = {"{\"order\": 7, \"n\": @}", .id = ID_FRESH, .keeps_failing = true};
    Payment *payments = add_payments(world, model, 20, 0, HOUR_US);
    run(world);
    check_sends(payments, 20, 0, ATTEMPTS, "hourly");
}

static void different_messages_one_after_another_are_all_sent(void **state)
{
    static const char *const bodies[] = {
        "{\"order\": #}",
        "{\"order\": #, \"currency\": \"EUR\"}",
        "{\"order_id\": #, \"customer\": \"c1\", \"try\": 0}",
        "payment-#",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(bodies); i++) {
        World *world = world_new(*state);
        Payment *payments = add_sequence(world, (Payment){bodies[i], .id = ID_KEPT}, 200);
        run(world);
        check_sends(payments, 200, 1, 1, "in sequence");
    }
}

static void a_steady_trickle_is_all_sent_whatever_its_messages_share(void **state G_GNUC_UNUSED)
{
    static const char *const bodies[] = {
        "{\"order\": #, \"currency\": \"EUR\"}",
        "{\"id\": #, \"tenant\": \"acme\"}",
        "{\"n\": #}",
        "{}",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(bodies); i++) {
        for (int64_t every_us = 100 * MILLISECOND_US; every_us < 2 * HOUR_US;
             every_us += every_us / 3) {
            for (unsigned count = 1; count <= 60; count += count < 30 ? 1 : 30) {
                g_autoptr(Arena) arena = arena_new();
                World *world = world_new(arena);
                Payment *payments =
                    add_payments(world, (Payment){bodies[i], .id = ID_KEPT}, count, 0, every_us);
                run(world);
                check_sends(payments, count, 1, 1, duration_format(arena, every_us));
            }
        }
    }
}

static void a_message_that_kept_its_header_leaves_no_count_for_the_next(void **state)
{
    World *world = world_new(*state);
    Payment model = {"{\"order\": 7, \"step\": #}", .keeps_failing = true, .keeps_header = ~0U};
    Payment *payments = add_payments(world, model, 10, 0, MINUTE_US);
    run(world);
    check_sends(payments, 10, ATTEMPTS, ATTEMPTS, "linked");
}

static void a_copy_that_shares_nothing_ends_after_a_long_alternation(void **state)
{
    World *world = world_new(*state);
    Payment *payment = add_payments(world, (Payment){"{\"n\": @}", .keeps_failing = true}, 1, 0, 0);
    run(world);
    check_sends(payment, 1, LOOP_ALTERNATIONS, LOOP_ALTERNATIONS, "unlike");
}

static void a_loop_through_a_slow_consumer_ends(void **state)
{
    World *world = world_new(*state);
    world->consumer_us = 5 * HOUR_US;
    Payment model = {"{\"account\": \"DE4450010\", \"n\": @}", .keeps_failing = true};
    Payment *payment = add_payments(world, model, 1, 0, 0);
    run(world);
    check_sends(payment, 1, ATTEMPTS, ATTEMPTS, "slow consumer");
}

static void a_long_backoff_does_not_make_a_loops_letter_too_old(void **state)
{
    World *world = world_new(*state);
    world->send.after_us = 2 * HOUR_US;
    Payment *payment = add_payments(world, (Payment){loops[3], .keeps_failing = true}, 1, 0, 0);
    run(world);
    check_sends(payment, 1, ATTEMPTS, ATTEMPTS, "slow");
    assert_true(rule_memory_us(&world->rule) > DAY_US + 8 * HOUR_US);
}

static void a_send_is_remembered_in_its_target_and_a_letter_counts_once(void **state)
{
    World *world = world_new(*state);
    world->send.to = "slow-lane";
    add_payments(world, (Payment){.body = loops[0]}, 1, 0, 0);
    Letter *letter = ((Due *)g_queue_pop_head(&world->due))->letter;
    g_autoptr(LoopMemory) memory = loop_memory_new();
    LoopEvidence evidence = loop_evidence_of(&world->rule, letter);
    /* Its second part has it judged again. */
    for (int64_t seconds = 1; seconds <= 2; seconds++)
        rule_decide(&world->rule, letter, &evidence, memory, START_US + seconds * SECOND_US);

    assert_int_equal(loop_recount(memory, &evidence.arrived, START_US + MINUTE_US), 0);
    letter->origin->queue = "slow-lane";
    evidence = loop_evidence_of(&world->rule, letter);
    assert_int_equal(loop_recount(memory, &evidence.arrived, START_US + MINUTE_US), 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(a_loop_ends_within_its_attempts_and_backs_off),
        cmocka_unit_test(many_loops_end_and_their_background_is_all_sent),
        ARENA_TEST(equal_messages_that_loop_together_end_too),
        ARENA_TEST(a_message_that_is_produced_again_and_again_never_gets_to_loop),
        ARENA_TEST(different_messages_one_after_another_are_all_sent),
        cmocka_unit_test(a_steady_trickle_is_all_sent_whatever_its_messages_share),
        ARENA_TEST(a_message_that_kept_its_header_leaves_no_count_for_the_next),
        ARENA_TEST(a_copy_that_shares_nothing_ends_after_a_long_alternation),
        ARENA_TEST(a_loop_through_a_slow_consumer_ends),
        ARENA_TEST(a_long_backoff_does_not_make_a_loops_letter_too_old),
        ARENA_TEST(a_send_is_remembered_in_its_target_and_a_letter_counts_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
