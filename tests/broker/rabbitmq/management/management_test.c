/* broker/rabbitmq/management/management_test.c: settings, routes and choices, from the API's
 * answers. JSON is written here with ' for ". */
#include "broker/rabbitmq/management/choice.h"
#include "broker/rabbitmq/management/way_back.h"
#include "support/short_letter.h"
#include "support/test.h"

#define TO(queue) "'x-dead-letter-exchange':'','x-dead-letter-routing-key':'" queue "'"
#define QUEUE(name, arguments) "{'name':'" name "','arguments':{" arguments "}}"
#define BINDING(source, key, type, destination)                                                    \
    "{'source':'" source "','routing_key':'" key "','destination_type':'" type                     \
    "','destination':'" destination "'}"

static JsonList list_of(Arena *arena, const char *items)
{
    JsonValue array;
    JsonList list = {0};
    char *text = g_strdelimit(arena_printf(arena, "[%s]", items), "'", '"');
    assert_true(json_scan(bytes_of_string(text), &array) && answer_add_items(arena, array, &list));
    return list;
}

static Topology topology_of(Arena *arena, const char *queues, const char *exchanges,
                            const char *bindings)
{
    return topology_read(arena, &(Listings){.queues = list_of(arena, queues),
                                            .exchanges = list_of(arena, exchanges),
                                            .bindings = list_of(arena, bindings)});
}

static void the_lowest_limit_and_the_first_operator_policy_count(void **state)
{
    Listings listings = {
        .queues = list_of(
            *state,
            "{'name':'b','policy':'p','arguments':{'x-max-length':30}},"
            "{'name':'a','policy':'p','arguments':{" TO(
                "own") "}},"
                       "{'name':'a','policy':'p','arguments':{" TO(
                           "own") "}},"
                                  "{'name':'s','policy':'p','type':'stream'},{'name':7},[]"),
        .policies = list_of(*state, "{'name':'p','definition':{'max-length':50,"
                                    "'dead-letter-exchange':'x','overflow':'reject-publish-dlx'}}"),
        .operator_policies = list_of(
            *state,
            "{'pattern':'a','apply-to':'all','priority':1,'definition':{'max-length':5}},"
            "{'pattern':'a','apply-to':'queues','priority':2,'definition':{'max-length':40}},"
            "{'pattern':'.','apply-to':'quorum_queues','definition':{'max-length':1}},"
            "{'pattern':'(','apply-to':'all'}")};

    Topology topology = topology_read(*state, &listings);

    assert_int_equal(topology.queue_count, 3);
    assert_int_equal(topology_queue(&topology, "a")->limits.length, 40);
    assert_string_equal(topology_queue(&topology, "a")->dead_letter_exchange, "");
    assert_int_equal(topology_queue(&topology, "b")->limits.length, 30);
    assert_int_equal(topology_queue(&topology, "b")->limits.overflow, OVERFLOW_DEAD_LETTERS);
    assert_string_equal(topology_queue(&topology, "b")->dead_letter_exchange, "x");
    assert_false(capacity_is_limited(&topology_queue(&topology, "s")->limits));
}

static void a_delivery_limit_depends_on_the_version(void **state)
{
    static const struct {
        const char *argument;
        const char *policy;
        int64_t on_3;
        int64_t on_4;
    } rows[] = {
        {"null", "null", NO_LIMIT, 20},
        {"5", "100", 5, 5},
        {"-1", "null", 0, NO_LIMIT},
        {"-1", "100", 0, 100},
    };
    for (size_t i = 0; i < 2 * G_N_ELEMENTS(rows); i++) {
        const char *queue = arena_printf(*state,
                                         "{'name':'q','type':'quorum','arguments':{'x-delivery-"
                                         "limit':%s},'effective_policy_definition':{'delivery-"
                                         "limit':%s}}",
                                         rows[i / 2].argument, rows[i / 2].policy);
        Listings listings = {.queues = list_of(*state, queue), .is_version_4 = i % 2};
        assert_row(i, topology_read(*state, &listings).queues->delivery_limit,
                   i % 2 ? rows[i / 2].on_4 : rows[i / 2].on_3);
    }
}

static bool matches_by_definition(char **wanted, char **words)
{
    if (!*wanted)
        return !*words;
    if (g_str_equal(*wanted, "#"))
        return matches_by_definition(wanted + 1, words) ||
               (*words && matches_by_definition(wanted, words + 1));
    return *words && (g_str_equal(*wanted, "*") || g_str_equal(*wanted, *words)) &&
           matches_by_definition(wanted + 1, words + 1);
}

static char **random_words(Arena *arena, GRand *random, int kinds)
{
    static char *const words[] = {"a", "b", "*", "#"};
    char **chosen = ARENA_NEW(arena, char *, 6);
    for (int i = g_rand_int_range(random, 0, 6); i-- > 0;)
        chosen[i] = words[g_rand_int_range(random, 0, kinds)];
    return chosen;
}

static void a_topic_key_matches_as_amqp_defines_it(void **state)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(21);
    for (size_t i = 0; i < 20000; i++) {
        char **wanted = random_words(*state, random, 4);
        char **words = random_words(*state, random, 2);
        g_autofree char *binding_key = g_strjoinv(".", wanted);
        g_autofree char *key = g_strjoinv(".", words);
        assert_row(i, topic_matches(binding_key, key), matches_by_definition(wanted, words));
    }
}

static void a_dead_letter_passes_other_exchanges_and_delays(void **state)
{
    Topology topology = topology_of(
        *state,
        QUEUE("work", "'x-dead-letter-exchange':'first'") "," QUEUE("dead", "") "," QUEUE(
            "rest", "") "," QUEUE("wait", "'x-message-ttl':1," TO("dead")),
        "{'name':'first','type':'direct','arguments':{'alternate-exchange':'spare'}},"
        "{'name':'second','type':'topic'},{'name':'spare','type':'fanout'}",
        BINDING("first", "a", "exchange", "second") "," BINDING(
            "second", "#", "exchange",
            "first") "," BINDING("second", "*", "queue", "wait") "," BINDING("spare", "", "queue",
                                                                             "rest"));
    const Queue *work = topology_queue(&topology, "work");

    QueueList bound = routing_all(*state, &topology, work, (TextList){(const char *[]){"a"}, 1});
    QueueList other = routing_all(*state, &topology, work, (TextList){(const char *[]){"b"}, 1});

    assert_int_equal(bound.count, 2);
    assert_string_equal(bound.items[1]->name, "dead");
    assert_int_equal(other.count, 1);
    assert_string_equal(other.items[0]->name, "rest");
    assert_int_equal(routing_next(*state, &topology, work, (TextList){0}).count, 2);
}

static void a_dead_letter_queue_may_have_a_dead_letter_exchange(void **state)
{
    static const struct {
        const char *queue;
        const char *other;
        bool is_taken;
    } rows[] = {
        {QUEUE("q", "'x-message-ttl':1"), QUEUE("other", ""), true},
        {QUEUE("q", TO("parking")), QUEUE("other", TO("q")), true},
        {QUEUE("q", TO("other")), QUEUE("other", TO("other")), true},
        {QUEUE("q", TO("other")), QUEUE("other", ""), false},
        {QUEUE("q", TO("other")), QUEUE("other", TO("q")), false},
        {QUEUE("q", "'x-dead-letter-exchange':''"), QUEUE("other", ""), false},
        {QUEUE("q", "'x-message-ttl':0," TO("parking")), QUEUE("other", TO("q")), false},
        {"{'name':'q','auto_delete':true}", QUEUE("other", TO("q")), false},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        const char *queues =
            arena_printf(*state, "%s,%s," QUEUE("parking", ""), rows[i].queue, rows[i].other);
        Topology topology = topology_of(*state, queues, "", "");
        DeathRoutes routes = death_routes_of(*state, &topology);
        assert_row(i, !choice_by_settings(*state, &routes, topology_queue(&topology, "q")),
                   rows[i].is_taken);
    }
}

static void late_statistics_neither_take_a_queue_nor_let_it_go(void **state G_GNUC_UNUSED)
{
    static const struct {
        Consumers consumers;
        int64_t others[3]; /* For each stance. */
    } rows[] = {
        {{.now = 0, .foreign = 1, .lists_own = true}, {0, 0, 0}},
        {{.now = 2, .counted = 2, .own = 2, .lists_own = true}, {0, 0, 0}},
        {{.now = 2, .counted = 1, .own = 1, .lists_own = true}, {1, 0, 0}},
        {{.now = 1, .counted = 2, .own = 1, .lists_own = true}, {0, 0, 0}},
        {{.now = 2, .counted = 2, .own = 1, .lists_own = true}, {1, 1, 1}},
        {{.now = 1, .counted = 1, .lists_own = true}, {1, 0, 1}},
        {{.now = 2, .own = 1, .foreign = 1, .lists_own = true}, {1, 1, 1}},
        {{.now = 1, .counted = 1, .lists_own = true, .lists_all = true}, {1, 0, 0}},
        {{.now = 1, .foreign = 1, .lists_own = true, .lists_all = true}, {1, 1, 1}},
        {{.now = 2, .counted = 2}, {2, 0, 0}},
        {{.foreign = 1, .is_stream = true}, {1, 1, 1}},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++)
        for (Stance stance = STANCE_TAKING; stance <= STANCE_ASKING; stance++)
            assert_row(i, choice_other_consumers(&rows[i].consumers, stance),
                       rows[i].others[stance]);
}

static void only_a_framework_or_a_retry_loop_shows_that_a_consumer_parks(void **state)
{
    Death rejected = DEATH__INIT;
    Death waited = DEATH__INIT;
    rejected.queue = BYTES("pay");
    rejected.reason = REASON__REASON_REJECTED;
    waited.queue = BYTES("wait");
    waited.reason = REASON__REASON_EXPIRED;
    Death *deaths[] = {&waited, &rejected};
    static const struct {
        const char *dialect;
        size_t deaths;
        const char *target;
        bool parks;
    } rows[] = {
        {"spring-amqp", 0, "", true}, {"spring-amqp", 0, "queue=other", false},
        {"celery", 1, "", false},     {"rabbitmq", 2, "", true},
        {"", 0, "", false},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        Letter *letter = short_letter(*state, "from=dead");
        letter->source->broker = letter->origin->broker;
        letter->source->dialect = rows[i].dialect;
        letter->n_deaths = rows[i].deaths;
        letter->deaths = deaths + G_N_ELEMENTS(deaths) - rows[i].deaths;
        assert_row(i, way_back_is_consumers(letter, short_letter(*state, rows[i].target)->origin),
                   rows[i].parks);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(the_lowest_limit_and_the_first_operator_policy_count),
        ARENA_TEST(a_delivery_limit_depends_on_the_version),
        ARENA_TEST(a_topic_key_matches_as_amqp_defines_it),
        ARENA_TEST(a_dead_letter_passes_other_exchanges_and_delays),
        ARENA_TEST(a_dead_letter_queue_may_have_a_dead_letter_exchange),
        ARENA_TEST(late_statistics_neither_take_a_queue_nor_let_it_go),
        ARENA_TEST(only_a_framework_or_a_retry_loop_shows_that_a_consumer_parks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
