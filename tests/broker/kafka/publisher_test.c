/* broker/kafka/publisher_test.c: answers that no real broker gives on demand, from librdkafka's
 * mock cluster on loopback. */
#include "base/thread.h"
#include "broker/kafka/kafka.h"
#include "broker/kafka/library.h"
#include "support/test.h"

#include <librdkafka/rdkafka_mock.h>

enum {
    API_PRODUCE = 0,
    REFUSALS = 1000, /* More than there is time to retry. */
    WAVE_FILLING_BYTES = 600 << 10,
};

typedef struct {
    rd_kafka_t *owner;
    rd_kafka_mock_cluster_t *cluster;
    rd_kafka_t *watcher;
} Cluster;

static void *move_leader_after_first_record(void *argument)
{
    const Cluster *mock = argument;
    for (int64_t first = 0, end = 0; end == 0;)
        rd_kafka_query_watermark_offsets(mock->watcher, "orders", 0, &first, &end, 1000);
    rd_kafka_mock_partition_set_leader(mock->cluster, "orders", 0, 2);
    return NULL;
}

static Cluster cluster_start(rd_kafka_resp_err_t answer)
{
    Cluster mock = {.owner = rd_kafka_new(RD_KAFKA_PRODUCER, NULL, NULL, 0),
                    .watcher = rd_kafka_new(RD_KAFKA_PRODUCER, NULL, NULL, 0)};
    mock.cluster = rd_kafka_mock_cluster_new(mock.owner, 2);
    rd_kafka_mock_topic_create(mock.cluster, "orders", 1, 2);
    rd_kafka_mock_partition_set_leader(mock.cluster, "orders", 0, 1);
    rd_kafka_mock_push_request_errors(mock.cluster, API_PRODUCE, 1, RD_KAFKA_RESP_ERR_NO_ERROR);
    for (int i = 0; i < REFUSALS; i++)
        rd_kafka_mock_push_request_errors(mock.cluster, API_PRODUCE, 1, answer);
    rd_kafka_brokers_add(mock.watcher, rd_kafka_mock_cluster_bootstraps(mock.cluster));
    return mock;
}

/* The first record is confirmed, in a wave of its own. Every attempt at the second gets `answer`.
 */
static Outcome outcome_of_second(Arena *arena, rd_kafka_resp_err_t answer, bool leader_moves)
{
    Cluster mock = cluster_start(answer);
    Option timeout = {"message.timeout.ms", "4000"};
    BrokerConfig broker = {.name = "events", .options = {&timeout, 1}};
    broker.url = arena_printf(arena, "kafka://%s", rd_kafka_mock_cluster_bootstraps(mock.cluster));
    Letter *letter = letter_new(arena);
    letter->origin->queue = "orders";
    Message *message = PROTO_NEW(arena, message);
    message_set_body(message,
                     bytes_of(arena_alloc(arena, WAVE_FILLING_BYTES, 1), WAVE_FILLING_BYTES));
    Publication publication = {.letter = letter, .target = letter->origin, .message = message};
    Publication publications[] = {publication, publication};
    Publisher *publisher = NULL;
    Error err = {0};
    assert_true(kafka_driver.publisher_open(&broker, &publisher, &err));

    pthread_t mover =
        leader_moves ? thread_start("mover", move_leader_after_first_record, &mock) : 0;
    assert_false(kafka_driver.publish(publisher, publications, 2, arena, &err));
    assert_int_equal(publications[0].outcome, OUTCOME_CONFIRMED);

    if (leader_moves)
        pthread_join(mover, NULL);
    publisher_close(publisher);
    rd_kafka_destroy(mock.watcher);
    rd_kafka_mock_cluster_destroy(mock.cluster);
    rd_kafka_destroy(mock.owner);
    return publications[1].outcome;
}

static void what_a_replaced_leader_refused_is_in_doubt(void **state)
{
    assert_int_equal(outcome_of_second(*state, RD_KAFKA_RESP_ERR_NOT_LEADER_FOR_PARTITION, true),
                     OUTCOME_IN_DOUBT);
}

static void an_unknown_server_error_is_in_doubt(void **state)
{
    assert_int_equal(outcome_of_second(*state, RD_KAFKA_RESP_ERR_UNKNOWN, false), OUTCOME_IN_DOUBT);
}

static void what_had_too_few_replicas_is_unsent(void **state)
{
    assert_int_equal(outcome_of_second(*state, RD_KAFKA_RESP_ERR_NOT_ENOUGH_REPLICAS, false),
                     OUTCOME_UNSENT);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(what_a_replaced_leader_refused_is_in_doubt),
        ARENA_TEST(an_unknown_server_error_is_in_doubt),
        ARENA_TEST(what_had_too_few_replicas_is_unsent),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
