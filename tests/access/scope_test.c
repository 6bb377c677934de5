/* access/scope_test.c: what a team's patterns own. */
#include "access/scope.h"

#include "letter/query/query.h"
#include "support/test.h"

static const Scope *scope_of(Arena *arena, const char *origin)
{
    TeamConfig team = {"pay", {&origin, 1}};
    return scope_of_teams(arena, &(TeamList){&team, 1}, (TextList){&team.name, 1});
}

static void a_pattern_owns_by_broker_and_queue_apart(void **state)
{
    static const struct {
        const char *origin;
        const char *broker;
        const char *queue;
        bool is_owned;
    } rows[] = {
        {"rabbit/pay.*", "rabbit", "pay.orders", true},
        {"rabbit/pay.*", "rabbit", "Pay.orders", false},
        {"rabbit/pay.*", "kafka", "pay.orders", false},
        {"rabbit/pay.*", "rabbit/pay.", "ship", false},
        {"*/pay.*", "", "pay.orders", true},
        {"*/pay.*", "rabbit", "ship/pay.orders", false},
        {"bus/persistent://pay/*", "bus", "persistent://pay/eu/orders", true},
        {"rabbit/amq.gen-*", "rabbit", "amq.gen-abc", true},
        {"rabbit/*abc", "rabbit", "amq.gen-abc", false},
        {"amq/pay.*", "amq", "pay.a::pay.b", true},
        {"amq/pay.*", "amq", "pay.a::ship.b", false},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++)
        assert_row(
            i, scope_owns_target(scope_of(*state, rows[i].origin), rows[i].broker, rows[i].queue),
            rows[i].is_owned);
}

static void a_query_is_confined_only_if_all_that_it_can_match_is_owned(void **state)
{
    static const struct {
        const char *origin;
        const char *query;
        bool is_confined;
    } rows[] = {
        {"*/pay.*", "queue:pay.a,pay.b* type:X", true},
        {"*/pay.*", "queue:pay*", false},
        {"*/pay.*", "queue:pay.a,ship.a", false},
        {"*/pay.*", "-queue:pay.a", false},
        {"*/pay.*", "queue:~pay.a", false},
        {"*/pay.*", "type:X", false},
        {"rabbit/pay.*", "queue:pay.a", false},
        {"rabbit/pay.*", "broker:rabbit queue:pay.a", true},
        {"rabbit/*", "broker:rabbit", true},
    };
    BrokerConfig brokers[] = {{.name = "rabbit"}, {.name = "kafka"}};
    Config config = {.brokers = {brokers, G_N_ELEMENTS(brokers)}};
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        Query *query = NULL;
        Error err;
        assert_ok(query_parse(*state, rows[i].query, NULL, 0, &query, &err));
        assert_row(i, scope_confines(scope_of(*state, rows[i].origin), &config, query),
                   rows[i].is_confined);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(a_pattern_owns_by_broker_and_queue_apart),
        ARENA_TEST(a_query_is_confined_only_if_all_that_it_can_match_is_owned),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
