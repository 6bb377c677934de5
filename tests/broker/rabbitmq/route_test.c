/* The choice of a route, and the names of dlo's exchanges. */
#include "broker/rabbitmq/route.h"

#include "support/test.h"

#include <string.h>

static const char *long_name(Arena *arena, size_t length)
{
    return memset(arena_alloc(arena, length + 1, 1), 'q', length);
}

static RouteKind kind_to(const Letter *letter, const char *queue)
{
    Origin target = *letter->origin;
    target.queue = queue;
    return route_kind(letter, &target);
}

static void a_key_of_its_own_needs_an_exchange(void **state)
{
    const struct {
        const char *queue, *exchange, *key, *to;
        RouteKind kind;
    } cases[] = {
        {"work", "", "", "work", ROUTE_DEFAULT},
        {"work", "", "work", "work", ROUTE_DEFAULT},
        {"work", "orders", "work", "work", ROUTE_DEFAULT},
        {"work", "orders", long_name(*state, 256), "work", ROUTE_DEFAULT},
        {"work", "orders", long_name(*state, 255), "work", ROUTE_OWN},
        {"work", "orders", "", "work", ROUTE_OWN},
        {"work", "", "pay", "work", ROUTE_OWN},
        {"work", "dlo.replay.work", "pay", "work", ROUTE_OWN},
        {"", "orders", "pay", "work", ROUTE_OWN},
        {"work", "", "", "new", ROUTE_DEFAULT},
        {"work", "orders", "new", "new", ROUTE_DEFAULT},
        {"work", "", "work", "new", ROUTE_REDIRECTED},
        {"work", "orders", "pay", "new", ROUTE_REDIRECTED},
        {"new", "dlo.replay.to.new", "pay", "new", ROUTE_REDIRECTED},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        Letter *letter = letter_new(*state);
        letter->origin->queue = cases[i].queue;
        letter->origin->exchange = cases[i].exchange;
        letter->origin->routing_key = bytes_of_string(cases[i].key);
        if (kind_to(letter, cases[i].to) != cases[i].kind)
            fail_msg("case %zu", i);
    }
}

static void what_went_round_a_retry_loop_gets_one_key(void **state)
{
    Letter *letter = letter_new(*state);
    letter->origin->queue = "work";
    letter->origin->routing_key = BYTES("work");
    Death *rejected = PROTO_NEW(*state, death);
    Death *expired = PROTO_NEW(*state, death);
    rejected->reason = REASON__REASON_REJECTED;
    expired->reason = REASON__REASON_EXPIRED;
    letter->n_deaths = 2;

    letter->deaths = (Death *[]){rejected, expired};
    assert_int_equal(kind_to(letter, "new"), ROUTE_REDIRECTED);
    rejected->count = 2;
    assert_int_equal(kind_to(letter, "new"), ROUTE_OWN);
    rejected->count = 1;
    letter->deaths = (Death *[]){expired, rejected};
    assert_int_equal(kind_to(letter, "new"), ROUTE_OWN);
}

static void no_two_queues_share_an_exchange(void **state)
{
    const char *digest = route_spare_exchange_name(*state, ROUTE_OWN, "work");
    const struct {
        const char *queue;
        bool is_told;
    } cases[] = {
        {"work", true},
        {long_name(*state, 241), true},
        {long_name(*state, 254), false},
        {long_name(*state, 255), false},
        {"to.work", false},
        {digest + strlen("dlo.replay."), false},
    };
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    g_hash_table_add(names, (char *)digest);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        for (RouteKind kind = ROUTE_OWN; kind <= ROUTE_REDIRECTED; kind++) {
            const char *name = route_exchange_name(*state, kind, cases[i].queue);
            assert_true(g_hash_table_add(names, (char *)name));
            assert_in_range(strlen(name), 1, 255);
            assert_string_equal(route_queue_of_exchange(name),
                                cases[i].is_told ? cases[i].queue : "");
        }
    }
    assert_string_equal(route_queue_of_exchange("orders"), "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(a_key_of_its_own_needs_an_exchange),
        ARENA_TEST(what_went_round_a_retry_loop_gets_one_key),
        ARENA_TEST(no_two_queues_share_an_exchange),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
