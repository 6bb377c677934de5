/* broker/dialects/evidence_test.c: the origin that the signs on a dead letter add up to. */
#include "broker/activemq/activemq.h"
#include "broker/dialects/names.h"
#include "broker/kafka/kafka.h"
#include "broker/rabbitmq/rabbitmq.h"
#include "support/dead_letter.h"
#include "support/test.h"

#include <string.h>

#define DEATH(queue, reason, exchange, key, count)                                                 \
    "{'queue':'" queue "','reason':'" reason "','exchange':'" exchange "','routing-keys':['" key   \
    "'],'count':" #count ",'time':1798400000}"
#define REJECTED(queue) DEATH(queue, "rejected", "", queue, 1)
#define REJECTED_LATER(queue)                                                                      \
    "{'queue':'" queue "','reason':'rejected','count':1,'time':1798400001}"
#define EXPIRED(queue) DEATH(queue, "expired", "", queue, 1)
#define DEATHS(list) "'x-death':[" list "]"
#define LOOP(queue) EXPIRED(queue ".wait") "," REJECTED(queue)
#define SPRING(exchange, key)                                                                      \
    "'x-exception-message':'boom','x-original-exchange':'" exchange                                \
    "','x-original-routingKey':'" key "'"
#define FAILED_IN(queue)                                                                           \
    "'NServiceBus.FailedQ':'" queue "','NServiceBus.ExceptionInfo.Message':'boom'"
#define AT(time) ",'NServiceBus.TimeOfFailure':'" time " 10:00:00:000000 Z'"

typedef struct {
    TestDeadLetter dead;
    const char *verdict;
} Row;

static const char *word_of(const ProtobufCEnumDescriptor *type, int value, const char *prefix)
{
    return protobuf_c_enum_descriptor_get_value(type, value)->name + strlen(prefix);
}

/* The basis, the origin or the candidates, the reason, and the failure's text. */
static const char *verdict_of(Arena *arena, const Letter *letter)
{
    const Source *source = letter->source;
    g_autoptr(GString) text =
        g_string_new(word_of(&origin_basis__descriptor, source->origin_basis, "ORIGIN_BASIS_"));
    if (*letter->origin->queue)
        g_string_append_printf(text, " %s", letter->origin->queue);
    for (size_t i = 0; i < source->n_origin_candidates; i++)
        g_string_append_printf(text, " %s?", source->origin_candidates[i]->queue);
    if (letter->failure->reason)
        g_string_append_printf(text, " %s",
                               word_of(&reason__descriptor, letter->failure->reason, "REASON_"));
    if (letter->failure->text.len > 0)
        g_string_append_printf(text, " %.*s", BYTES_FORMAT(letter->failure->text));
    return arena_strdup(arena, text->str);
}

static void check_rows(Arena *arena, const BrokerDriver *driver, const Row *rows, size_t count)
{
    size_t wrong = 0;
    for (size_t i = 0; i < count; i++) {
        const char *verdict = verdict_of(arena, test_drain(arena, driver, &rows[i].dead));
        if (!g_str_equal(verdict, rows[i].verdict)) {
            print_error("row %zu: \"%s\", not \"%s\"\n", i, verdict, rows[i].verdict);
            wrong++;
        }
    }
    assert_int_equal(wrong, 0);
}

static void the_latest_death_outside_a_delay_queue_is_the_origin(void **state)
{
    static const Row rows[] = {
        {{"dead", .headers = "{" DEATHS(REJECTED("pay")) "}"}, "DEATH pay REJECTED"},
        {{"dead", .headers = "{" DEATHS(LOOP("pay")) "}"}, "DEATH pay REJECTED"},
        {{"dead", .headers = "{" DEATHS(EXPIRED("ship") "," LOOP("pay")) "}"},
         "DEATH ship EXPIRED"},
        {{"dead", .headers = "{" DEATHS(EXPIRED("ship") "," REJECTED("pay")) "}"},
         "DEATH ship EXPIRED"},
        {{"dead", .headers = "{" DEATHS(LOOP("ship") "," LOOP("pay")) "}"}, "DEATH ship REJECTED"},
        {{"dead", .headers = "{" DEATHS(EXPIRED("pay") "," LOOP("pay")) "}"}, "DEATH pay EXPIRED"},
        {{"dead",
          .headers = "{" DEATHS(DEATH("ship", "maxlen", "", "ship", 1) "," LOOP("pay")) "}"},
         "DEATH ship OVERFLOW"},
        /* Delay queues, known by their names or by the rounds that the message made. */
        {{"dead", .headers = "{" DEATHS(EXPIRED("payRetry5s") "," REJECTED("pay")) "}"},
         "DEATH pay REJECTED"},
        {{"dead", .headers = "{" DEATHS(EXPIRED("pay.ttl") "," REJECTED("pay")) "}"},
         "DEATH pay REJECTED"},
        {{"pay.retry.dlq", .headers = "{" DEATHS(EXPIRED("pay.retry") "," REJECTED("pay")) "}",
          .existing = "pay.retry"},
         "DEATH pay REJECTED"},
        {{"dead", .headers = "{" DEATHS(DEATH("limbo", "expired", "", "limbo",
                                              3) "," DEATH("pay", "rejected", "", "pay", 3)) "}"},
         "DEATH pay REJECTED"},
        {{"dead", .headers = "{" DEATHS(EXPIRED("pay.wait")) "}"}, "NONE"},
        {{"pay.errors", .headers = "{" DEATHS(EXPIRED("pay.wait")) "}", .existing = "pay"},
         "NONE pay?"},
        /* Queues that only sound like one. */
        {{"dead", .headers = "{" DEATHS(EXPIRED("flight.delayed")) "}",
          .existing = "flight.delayed!"},
         "DEATH flight.delayed EXPIRED"},
        {{"flight.delayed.dlq", .headers = "{" DEATHS(EXPIRED("flight.delayed")) "}"},
         "DEATH flight.delayed EXPIRED"},
        {{"dead", .headers = "{" DEATHS(EXPIRED("pay.ttl")) "}"}, "DEATH pay.ttl EXPIRED"},
        {{"dead", .headers = "{" DEATHS(REJECTED("pay.retry")) "}"}, "DEATH pay.retry REJECTED"},
        /* Another dead-letter queue on the way. */
        {{"lot", .headers = "{" DEATHS(EXPIRED("pay.dlq") "," REJECTED("pay")) "}"},
         "DEATH pay REJECTED"},
        {{"lot", .headers = "{" DEATHS(REJECTED("pay.dlq") "," REJECTED("pay")) "}"},
         "DEATH pay REJECTED"},
        /* It may be a delay queue, or the next step. */
        {{"dead", .headers = "{" DEATHS(EXPIRED("pay.2") "," REJECTED("pay")) "}"},
         "DISPUTED pay.2? pay? EXPIRED"},
        {{"pay.parked", .headers = "{" DEATHS(EXPIRED("limbo") "," REJECTED("pay")) "}"},
         "DISPUTED limbo? pay? EXPIRED"},
        {{"dead", .headers = "{" DEATHS(DEATH("limbo", "expired", "x", "k",
                                              1) "," DEATH("pay", "rejected", "shop", "k", 1)) "}"},
         "DISPUTED limbo? pay? EXPIRED"},
    };
    check_rows(*state, &rabbitmq_driver, rows, G_N_ELEMENTS(rows));
}

static void a_dead_letter_queue_named_after_another_queue_disputes_the_headers(void **state)
{
    static const Row rows[] = {
        {{"ship.errors", .headers = "{" DEATHS(LOOP("pay")) "}", .existing = "ship"},
         "DISPUTED pay? ship? REJECTED"},
        {{"ship.dlq", .headers = "{" DEATHS(LOOP("pay")) "}", .existing = "ship"},
         "DISPUTED pay? ship? REJECTED"},
        {{"ship.errors", .headers = "{" DEATHS(REJECTED("pay")) "}", .existing = "ship"},
         "DISPUTED pay? ship? REJECTED"},
        {{"ship.errors", .headers = "{" DEATHS(LOOP("pay")) "}", .existing = "ship?"},
         "DISPUTED pay? ship? REJECTED"},
        {{"ship_error", .headers = "{" FAILED_IN("pay") "}", .existing = "ship"},
         "DISPUTED pay? ship? ERROR boom"},
        {{"pay.dlx.queue", .headers = "{" DEATHS(LOOP("pay.queue")) "}", .existing = "pay"},
         "DEATH pay.queue REJECTED"},
        /* The broker brought it, to a dead-letter queue that two queues share. */
        {{"ship.dlq", .headers = "{" DEATHS(REJECTED("pay")) "}", .existing = "ship"},
         "DEATH pay REJECTED"},
        {{"ship.errors", .headers = "{" DEATHS(REJECTED("pay")) "}", .exchange = "dlx",
          .existing = "ship"},
         "DEATH pay REJECTED"},
        /* A name alone is too little. */
        {{"ship.dlq", .existing = "ship"}, "NONE ship?"},
        {{.queue = "ship.dlq"}, "NONE"},
    };
    check_rows(*state, &rabbitmq_driver, rows, G_N_ELEMENTS(rows));
}

static void the_order_of_earlier_deaths_is_no_evidence(void **state)
{
    static const Row rows[] = {
        {{"parking-lot",
          .headers = "{" DEATHS(EXPIRED("deliver1.retry") "," EXPIRED("charge1.retry") "," REJECTED(
              "charge1") "," REJECTED("deliver1")) "}"},
         "DEATH deliver1 REJECTED"},
        {{"parking-lot",
          .headers =
              "{" DEATHS(DEATH("deliver.retry", "expired", "", "deliver.retry", 3) "," REJECTED(
                  "charge") "," EXPIRED("charge.retry") "," DEATH("deliver", "rejected", "",
                                                                  "deliver", 3)) "}"},
         "DEATH deliver REJECTED"},
        {{"lot", .headers = "{" DEATHS(EXPIRED("step2.retry.1") "," REJECTED("step1") "," EXPIRED(
                     "step1.retry.1") "," REJECTED("step2")) "}"},
         "DEATH step2 REJECTED"},
        {{"lot",
          .headers = "{" DEATHS(EXPIRED("pay.eu.wait") "," LOOP("pay") "," REJECTED("pay.eu")) "}"},
         "DEATH pay.eu REJECTED"},
        {{"lot", .headers = "{" DEATHS(
                     EXPIRED("q.ship.wait") "," LOOP("pay") "," REJECTED("ship.queue")) "}"},
         "DEATH ship.queue REJECTED"},
        /* One delay queue for both. */
        {{"lot", .headers = "{" DEATHS(DEATH("retry", "expired", "", "retry",
                                             2) "," REJECTED("pay") "," REJECTED("ship")) "}"},
         "DISPUTED pay? ship? REJECTED"},
        {{"ship.parked",
          .headers = "{" DEATHS(DEATH("retry", "expired", "", "retry",
                                      2) "," REJECTED("pay") "," REJECTED("ship")) "}"},
         "DEATH ship REJECTED"},
        {{"lot", .headers = "{" DEATHS(DEATH("retry", "expired", "", "retry", 2) "," REJECTED(
                     "pay") "," REJECTED_LATER("ship")) "}"},
         "DEATH ship REJECTED"},
        {{"lot", .headers = "{" DEATHS(DEATH("retry", "expired", "", "retry", 3) "," DEATH(
                     "pay", "rejected", "", "pay", 2) "," REJECTED_LATER("ship")) "}"},
         "DISPUTED pay? ship? REJECTED"},
        {{"lot", .headers = "{" DEATHS(EXPIRED("retry.30s") "," EXPIRED("retry.5s") "," DEATH(
                     "pay", "rejected", "", "pay", 2)) "}"},
         "DEATH pay REJECTED"},
        /* The second service retries without rejecting. */
        {{"lot", .headers = "{" DEATHS(EXPIRED("ship.wait") "," LOOP("pay")) "}",
          .existing = "ship"},
         "DISPUTED pay? ship? REJECTED"},
        {{"lot",
          .headers = "{" FAILED_IN("pay") "," DEATHS(EXPIRED("ship.wait") "," LOOP("pay")) "}",
          .existing = "ship"},
         "DISPUTED pay? ship? ERROR boom"},
    };
    check_rows(*state, &rabbitmq_driver, rows, G_N_ELEMENTS(rows));
}

static void a_delay_word_does_not_make_a_delay_queue(void **state)
{
    static const Row rows[] = {
        {{"flight-delay-notifications.dlq",
          .headers = "{" DEATHS(EXPIRED("flight-delay-notifications") "," REJECTED(
              "up") "," EXPIRED("up.retry")) "}"},
         "DEATH flight-delay-notifications EXPIRED"},
        {{"payment-retry.dlq", .headers = "{" DEATHS(EXPIRED("payment-retry") "," REJECTED(
                                   "up") "," EXPIRED("up.retry")) "}"},
         "DEATH payment-retry EXPIRED"},
        {{"wait-list.invites.dlq", .headers = "{" DEATHS(EXPIRED("wait-list.invites") "," REJECTED(
                                       "up") "," EXPIRED("up.retry")) "}"},
         "DEATH wait-list.invites EXPIRED"},
        {{"dead",
          .headers =
              "{" DEATHS(EXPIRED("flight-delay.eu") "," REJECTED("up") "," EXPIRED("up.retry")) "}",
          .existing = "flight-delay.eu!"},
         "DEATH flight-delay.eu EXPIRED"},
        {{"dead", .headers = "{" DEATHS(
                      EXPIRED("flight-delay.eu") "," REJECTED("up") "," EXPIRED("up.retry")) "}"},
         "DISPUTED up? flight-delay.eu? REJECTED"},
        {{"retry.dlq", .headers = "{" DEATHS(EXPIRED("retry") "," REJECTED("pay")) "}"},
         "DISPUTED retry? pay? EXPIRED"},
        {{"dead", .headers = "{" DEATHS(EXPIRED("pay.failed") "," LOOP("pay")) "}"},
         "DEATH pay.failed EXPIRED"},
        /* Delay queues without such a word. */
        {{"parking-lot", .headers = "{" DEATHS(EXPIRED("vz_5m")) "}", .existing = "vz"},
         "NONE vz?"},
        {{"parking-lot", .headers = "{" DEATHS(EXPIRED("hold.vz")) "}"}, "NONE"},
        {{"dead", .headers = "{" DEATHS(EXPIRED("vz.ttl")) "}", .existing = "vz"}, "NONE vz?"},
        {{"dead", .headers = "{" DEATHS(EXPIRED("reports.24h")) "}"}, "DEATH reports.24h EXPIRED"},
        {{"parking-lot", .headers = "{" DEATHS(EXPIRED("ship")) "}"}, "DEATH ship EXPIRED"},
        {{"parking-lot", .headers = "{" DEATHS(EXPIRED("limbo") "," REJECTED("pay")) "}"},
         "DISPUTED limbo? pay? EXPIRED"},
    };
    check_rows(*state, &rabbitmq_driver, rows, G_N_ELEMENTS(rows));
}

static void a_name_that_points_away_disputes_what_was_parked_by_hand(void **state)
{
    static const Row rows[] = {
        {{"ShipCDeadLetterQueue", .headers = "{" DEATHS(LOOP("pay")) "}"},
         "DISPUTED pay? ShipC? REJECTED"},
        {{"shipd.dlq", .headers = "{" DEATHS(LOOP("pay")) "}"}, "DISPUTED pay? shipd? REJECTED"},
        {{"shipj-dlq", .headers = "{" DEATHS(LOOP("pay")) "}"}, "DISPUTED pay? shipj? REJECTED"},
        {{"dlq.shipm", .headers = "{" DEATHS(LOOP("pay")) "}"}, "DISPUTED pay? shipm? REJECTED"},
        {{"shipn.failed", .headers = "{" DEATHS(LOOP("pay")) "}"}, "DISPUTED pay? shipn? REJECTED"},
        {{"shipi.dlq.v2", .headers = "{" DEATHS(LOOP("pay")) "}"}, "DISPUTED pay? shipi? REJECTED"},
        {{"shipk.rejected", .headers = "{" DEATHS(LOOP("pay")) "}"},
         "DISPUTED pay? shipk? REJECTED"},
        {{"ship.dlq.eu", .headers = "{" DEATHS(LOOP("pay")) "}"}, "DISPUTED pay? REJECTED"},
        {{"ship.morgue", .headers = "{" DEATHS(LOOP("pay")) "}", .existing = "ship"},
         "DISPUTED pay? ship? REJECTED"},
        {{"ship.dlq", .headers = "{" DEATHS(LOOP("ship.queue")) "}"}, "DEATH ship.queue REJECTED"},
        {{"dlq.ship", .headers = "{" DEATHS(LOOP("q.ship")) "}"}, "DEATH q.ship REJECTED"},
        {{"ship.failed", .headers = "{" DEATHS(LOOP("ship.work")) "}"}, "DEATH ship.work REJECTED"},
        {{"ship.dlq.v2", .headers = "{" DEATHS(LOOP("ship")) "}"}, "DEATH ship REJECTED"},
        {{"orders.failed", .headers = "{" DEATHS(LOOP("order.created")) "}"},
         "DEATH order.created REJECTED"},
        {{"shop.parking-lot", .headers = "{" DEATHS(LOOP("shop.pay")) "}"},
         "DEATH shop.pay REJECTED"},
        {{"all.dead-letters", .headers = "{" DEATHS(LOOP("pay")) "}"}, "DEATH pay REJECTED"},
        {{"manual-review", .headers = "{" DEATHS(LOOP("pay")) "}"}, "DEATH pay REJECTED"},
        {{"ship.failed", .headers = "{" DEATHS(REJECTED("pay")) "}"}, "DEATH pay REJECTED"},
    };
    check_rows(*state, &rabbitmq_driver, rows, G_N_ELEMENTS(rows));
}

static void a_framework_and_the_broker_may_each_tell_of_an_earlier_queue(void **state)
{
    static const Row rows[] = {
        {{"ship.dlq", .headers = "{" SPRING("", "ship") "," DEATHS(LOOP("pay")) "}"},
         "DIALECT ship ERROR boom"},
        {{"errors", .headers = "{" SPRING("", "ship") "," DEATHS(LOOP("pay")) "}"},
         "DIALECT ship ERROR boom"},
        {{"ship.dlq", .headers = "{" SPRING("shop", "sent") "," DEATHS(LOOP("pay")) "}",
          .existing = "ship"},
         "QUEUE_NAME ship ERROR boom"},
        {{"errors", .headers = "{" SPRING("shop", "sent") "," DEATHS(LOOP("pay")) "}"},
         "DISPUTED pay? ERROR boom"},
        {{"errors", .headers = "{" SPRING("back", "pay") "," DEATHS(LOOP("pay")) "}"},
         "DEATH pay ERROR boom"},
        {{"shop.dlq", .headers = "{" SPRING("back", "pay") "," DEATHS(LOOP("pay")) "}"},
         "DEATH pay ERROR boom"},
        {{"errors", .headers = "{" SPRING("dlo.replay.ship", "sent") "}"},
         "DIALECT ship ERROR boom"},
        {{"errors", .headers = "{" SPRING("shop", "sent") "}"}, "NONE ERROR boom"},
        {{"errors", .headers = "{" SPRING("", "pay.wait") "," DEATHS(LOOP("pay")) "}"},
         "DEATH pay ERROR boom"},
        /* The exception is the earlier queue's too. */
        {{"ship.dlq", .headers = "{" SPRING("", "pay") "," DEATHS(EXPIRED("ship")) "}"},
         "DEATH ship EXPIRED"},
        {{"ship.dlq", .headers = "{" SPRING("shop", "paid") "," DEATHS(REJECTED("ship")) "}"},
         "DEATH ship REJECTED"},
        {{"dead",
          .headers =
              "{" SPRING("", "pay") "," DEATHS(DEATH("ship", "rejected", "shop", "k", 1)) "}",
          .exchange = "dlx", .routing_key = "k"},
         "DEATH ship REJECTED"},
        {{"dead", .headers = "{" SPRING("", "pay") "," DEATHS(REJECTED("ship")) "}"},
         "DISPUTED pay? ship? ERROR boom"},
        {{"dead",
          .headers = "{" FAILED_IN("pay") AT("2026-01-01") "," DEATHS(REJECTED("ship")) "}"},
         "DEATH ship REJECTED"},
        {{"dead",
          .headers = "{" FAILED_IN("pay") AT("2027-06-01") "," DEATHS(REJECTED("ship")) "}"},
         "DIALECT pay ERROR boom"},
        {{"error", .headers = "{" FAILED_IN("pay") "," DEATHS(REJECTED("ship")) "}"},
         "DIALECT pay ERROR boom"},
        /* RabbitMQ sorts headers, so their order tells nothing. */
        {{"dead", .headers = "{" FAILED_IN("pay") "," SPRING("", "ship") "}"},
         "DISPUTED pay? ship? ERROR boom"},
        {{"ship.dead", .headers = "{" FAILED_IN("pay") "," SPRING("", "ship") "}"},
         "DIALECT ship ERROR boom"},
    };
    check_rows(*state, &rabbitmq_driver, rows, G_N_ELEMENTS(rows));
}

static void of_several_guesses_the_queue_that_exists_wins(void **state)
{
    static const Row rows[] = {
        {{"shop.dlq", .headers = "{" SPRING("orders", "k") "}"}, "NONE ERROR boom"},
        {{"orders.dlq", "{" SPRING("orders", "k") "}", .exchange = "DLX", .routing_key = "orders",
          .existing = "orders?"},
         "DELIVERY orders ERROR boom"},
        {{"orders.dlq", .headers = "{" SPRING("orders", "k") "}", .exchange = "DLX",
          .routing_key = "orders.billing", .existing = "orders orders.billing"},
         "DELIVERY orders.billing ERROR boom"},
        {{"orders.dlq", .headers = "{" SPRING("orders", "k") "}", .exchange = "x",
          .routing_key = "orders.billing", .existing = "orders.billing"},
         "DELIVERY orders.billing ERROR boom"},
        {{"orders.dlq", .headers = "{" SPRING("orders", "k") "}", .exchange = "DLX",
          .routing_key = "custom", .existing = "orders"},
         "QUEUE_NAME orders ERROR boom"},
        {{"orders.dlq", .headers = "{" SPRING("orders", "k") "}", .exchange = "x",
          .routing_key = "errors", .existing = "errors orders"},
         "QUEUE_NAME orders ERROR boom"},
        {{"orders.dlq", .headers = "{" SPRING("orders", "k") "}", .exchange = "DLX",
          .routing_key = "orders.billing", .existing = "orders.billing?"},
         "NONE ERROR boom"},
    };
    check_rows(*state, &rabbitmq_driver, rows, G_N_ELEMENTS(rows));
}

static void an_alternate_exchange_is_known_by_the_delivery(void **state)
{
    static const Row rows[] = {
        {{"dead", .exchange = "storefront", .routing_key = "order.failed"},
         "DELIVERY UNDELIVERABLE"},
        {{"unrouted", .headers = "{" DEATHS(LOOP("pay")) "," SPRING("", "pay") "}",
          .exchange = "storefront", .routing_key = "paid"},
         "DELIVERY UNDELIVERABLE"},
        {{"dead", .headers = "{" DEATHS(LOOP("pay")) "}", .exchange = "storefront",
          .routing_key = "paid"},
         "DISPUTED pay? storefront? REJECTED"},
        {{"catch-all", .headers = "{" SPRING("", "aa") "}", .exchange = "shop2",
          .routing_key = "x.y"},
         "DISPUTED aa? shop2? ERROR boom"},
        {{"catch-all", .headers = "{" FAILED_IN("aa") "}", .exchange = "shop2",
          .routing_key = "x.y"},
         "DISPUTED aa? shop2? ERROR boom"},
        {{"dead", .headers = "{" SPRING("back", "pay") "," DEATHS(LOOP("pay")) "}",
          .exchange = "shop2", .routing_key = "x.y"},
         "DISPUTED pay? shop2? ERROR boom"},
        /* A framework's own way to its dead-letter queue. */
        {{"dead", .headers = "{" SPRING("", "aa") "}", .exchange = "shop",
          .routing_key = "error.aa"},
         "DIALECT aa ERROR boom"},
        {{"dead", .headers = "{" SPRING("", "aa") "}", .exchange = "shop.errors",
          .routing_key = "k"},
         "DIALECT aa ERROR boom"},
        {{"aa.dlq", .headers = "{" SPRING("", "aa") "}", .exchange = "shop", .routing_key = "k"},
         "DIALECT aa ERROR boom"},
        {{"audit", .headers = "{" FAILED_IN("aa") "}", .exchange = "audit"},
         "DIALECT aa ERROR boom"},
        {{"dead", .headers = "{" DEATHS(REJECTED("pay")) "}", .exchange = "storefront",
          .routing_key = "paid"},
         "DEATH pay REJECTED"},
        {{"dead", .exchange = "shop.errors", .routing_key = "paid"}, "NONE"},
        {{"errors", .exchange = "shop", .routing_key = "order.failed"}, "NONE"},
        {{"lot", .exchange = "shop", .routing_key = "lot"}, "NONE"},
        {{"pay.dlq", .exchange = "shop", .routing_key = "paid", .existing = "pay"}, "NONE pay?"},
    };
    check_rows(*state, &rabbitmq_driver, rows, G_N_ELEMENTS(rows));

    const Origin *origin = test_drain(*state, &rabbitmq_driver, &rows[0].dead)->origin;
    assert_string_equal(origin->exchange, "storefront");
    assert_bytes(origin->routing_key, BYTES("order.failed"));
}

static void the_drains_origin_settles_any_dispute(void **state)
{
    static const Row rows[] = {
        {{"ship.errors", .headers = "{" DEATHS(LOOP("pay")) "}", .existing = "ship",
          .known_origin = "ship"},
         "CONFIG ship REJECTED"},
        {{"dead", .headers = "{" DEATHS(EXPIRED("pay.2") "," REJECTED("pay")) "}",
          .known_origin = "pay"},
         "CONFIG pay REJECTED"},
        {{"dead", .headers = "{" DEATHS(EXPIRED("pay.wait")) "}", .known_origin = "pay"},
         "CONFIG pay"},
        {{"dead", .headers = "{" SPRING("shop", "sent") "}", .known_origin = "pay"},
         "CONFIG pay ERROR boom"},
        {{"dead", .exchange = "shop", .routing_key = "k", .known_origin = "pay"}, "CONFIG pay"},
    };
    check_rows(*state, &rabbitmq_driver, rows, G_N_ELEMENTS(rows));
}

static void kafka_has_only_names_and_the_order_of_headers(void **state)
{
    static const Row rows[] = {
        {{"parcels-dlt", .headers = "{'kafka_original-topic':'orders'}", .existing = "parcels"},
         "DISPUTED orders? parcels? ERROR"},
        {{"parcels.DLT", .headers = "{'kafka_dlt-original-topic':'orders'}", .existing = "parcels"},
         "DISPUTED orders? parcels? ERROR"},
        {{"dlq.parcels", .headers = "{'__connect.errors.topic':'orders'}", .existing = "parcels"},
         "DISPUTED orders? parcels? ERROR"},
        {{"all-dlt", .headers = "{'kafka_original-topic':'orders'}"}, "DIALECT orders ERROR"},
        {{"orders-retry-dlt", .headers = "{'kafka_original-topic':'orders'}",
          .existing = "orders-retry"},
         "DIALECT orders ERROR"},
        {{"dlt", .headers = "{'kafka_original-topic':'orders','x-original-topic':'parcels'}"},
         "DIALECT parcels ERROR"},
        {{"dlt", .headers = "{'x-original-topic':'orders','kafka_original-topic':'parcels'}"},
         "DIALECT parcels ERROR"},
        {{"orders-dlt",
          .headers = "{'kafka_original-topic':'orders','x-original-topic':'parcels'}"},
         "DIALECT orders ERROR"},
        {{"dead-letter-topic-in",
          .headers = "{'dead-letter-topic':'parcels','x-original-topic':'orders'}"},
         "DIALECT parcels ERROR"},
        {{"orders-dlt", "{'kafka_dlt-original-topic':'orders-retry-1000'}", .existing = "orders"},
         "QUEUE_NAME orders ERROR"},
        {{"dlt", "{'kafka_dlt-original-topic':'orders-retry-1000'}", .existing = "orders"},
         "NONE ERROR"},
        {{"dlt", "{'kafka_dlt-original-topic':'orders-retry'}", .existing = "orders"},
         "DIALECT orders-retry ERROR"},
        {{"orders-dlt", "{'kafka_dlt-original-topic':'orders-retry'}", .existing = "orders"},
         "DIALECT orders-retry ERROR"},
        {{"orders-dlt", "{'x-dlo-replay':'x','kafka_dlt-original-topic':'orders-ledger'}",
          .existing = "orders"},
         "DIALECT orders-ledger ERROR"},
        {{"orders-dlt", "{'kafka_dlt-original-topic':'orders-raw'}", .existing = "orders"},
         "DISPUTED orders-raw? orders? ERROR"},
        {{"dlt", .headers = "{'kafka_dlt-original-topic':'dlt'}"}, "NONE ERROR"},
    };
    check_rows(*state, &kafka_driver, rows, G_N_ELEMENTS(rows));
}

static void activemq_names_an_origin_only_where_it_moved_the_message_itself(void **state)
{
    static const Row rows[] = {
        {{"billing.errors", .original_destination = "topic://VirtualTopic.orders"}, "NONE"},
        {{"billing.errors", .original_destination = "queue://fanned.out"}, "NONE"},
        {{"ActiveMQ.DLQ", .headers = "{'originalExpiration':0}",
          .original_destination = "queue://pay.retry"},
         "DEATH pay.retry"},
        {{"ActiveMQ.DLQ", .headers = "{'dlqDeliveryFailureCause':'Message Expired'}",
          .original_destination = "topic://prices"},
         "DEATH prices EXPIRED"},
        {{"DLQ", .headers = "{'_AMQ_ORIG_ADDRESS':'orders','_AMQ_ORIG_QUEUE':'pay'}"},
         "DEATH orders::pay DELIVERY_LIMIT"},
        {{"pay_error", .headers = "{'MT-Reason':'fault','MT-Fault-Message':'boom',"
                                  "'MT-Fault-InputAddress':'activemq://host:61616/pay'}"},
         "DIALECT pay ERROR boom"},
    };
    check_rows(*state, &activemq_driver, rows, G_N_ELEMENTS(rows));
}

static void a_dead_letter_queue_is_named_after_its_stem(G_GNUC_UNUSED void **state)
{
    static const char *const rows[][2] = {
        {"orders.dlq", "orders"},
        {"orders-dead-letter-queue", "orders"},
        {"ordersDLQ", "orders"},
        {"order.queue.dlq", "order.queue"},
        {"payment.failed.dlq", "payment.failed"},
        {"DLQ.orders", "orders"},
        {"dead-letter-topic-in", "in"},
        {"dead", ""},
        {"dead.letters", ""},
        {"orders", ""},
        {"", ""},
        {"café_error", "café"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++)
        assert_bytes(name_stem(bytes_of_string(rows[i][0])), bytes_of_string(rows[i][1]));
}

static Presence count_questions(void *count, const char *queue)
{
    ++*(int *)count;
    return g_str_equal(queue, "silent") ? PRESENCE_UNANSWERED : PRESENCE_EXISTS;
}

static void a_broker_is_asked_once_and_not_again_after_it_failed(G_GNUC_UNUSED void **state)
{
    int count = 0;
    PresenceCache *cache = presence_cache_new((QueueLookup){count_questions, &count});
    const char *queues[] = {"a", "a", "silent", "b", "a"};
    Presence answers[G_N_ELEMENTS(queues)];
    for (size_t i = 0; i < G_N_ELEMENTS(queues); i++)
        answers[i] = queue_presence(presence_cache_lookup(cache), queues[i]);
    presence_cache_free(cache);

    assert_int_equal(count, 2);
    assert_int_equal(answers[3], PRESENCE_UNANSWERED);
    assert_int_equal(answers[4], PRESENCE_EXISTS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(the_latest_death_outside_a_delay_queue_is_the_origin),
        ARENA_TEST(a_dead_letter_queue_named_after_another_queue_disputes_the_headers),
        ARENA_TEST(the_order_of_earlier_deaths_is_no_evidence),
        ARENA_TEST(a_delay_word_does_not_make_a_delay_queue),
        ARENA_TEST(a_name_that_points_away_disputes_what_was_parked_by_hand),
        ARENA_TEST(a_framework_and_the_broker_may_each_tell_of_an_earlier_queue),
        ARENA_TEST(of_several_guesses_the_queue_that_exists_wins),
        ARENA_TEST(an_alternate_exchange_is_known_by_the_delivery),
        ARENA_TEST(the_drains_origin_settles_any_dispute),
        ARENA_TEST(kafka_has_only_names_and_the_order_of_headers),
        ARENA_TEST(activemq_names_an_origin_only_where_it_moved_the_message_itself),
        ARENA_TEST(a_dead_letter_queue_is_named_after_its_stem),
        ARENA_TEST(a_broker_is_asked_once_and_not_again_after_it_failed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
