/* broker/kafka/client.h: a librdkafka handle whose every wait ends, and whose errors say why. */
#pragma once
#include "broker/kafka/library.h"
#include "config/config.h"

enum {
    KAFKA_ANSWER_MS = 15000
};

typedef struct KafkaClient KafkaClient;
typedef void KafkaReport(rd_kafka_t *handle, const rd_kafka_message_t *record, void *client);

/* A producer when it has `on_delivery`, else a consumer. It connects on first use. */
MUST_USE bool kafka_client_open(const BrokerConfig *broker, KafkaReport *on_delivery,
                                KafkaClient **out, Error *err);
/* The same with `overrides`, which win over every setting, end with {0}, and are static. */
MUST_USE bool kafka_client_open_with(const BrokerConfig *broker, KafkaReport *on_delivery,
                                     const Option *overrides, KafkaClient **out, Error *err);
void kafka_client_close(KafkaClient *client);
/* Kafka ends a connection when its token expires, and with it any request under way. Call this
 * while none is: in good time it puts a new client in the old one's place, if it can open one. */
void kafka_client_replace_if_old(const BrokerConfig *broker, KafkaClient **client);
rd_kafka_t *kafka_handle(KafkaClient *client);
/* How many batches a producer has written to brokers, retries included. */
size_t kafka_produce_requests(KafkaClient *client);

/* Whether all connections were lost at some time since the last call. They may be back. */
bool kafka_was_cut_off(KafkaClient *client);
/* Sets `err` to what was being done, and the most telling reason known. Returns false. */
bool kafka_fail(KafkaClient *client, rd_kafka_resp_err_t code, const char *doing, Error *err);

/* Of one topic, of all when `topic` is "*", or of the brokers alone when it is NULL. */
MUST_USE bool kafka_metadata(KafkaClient *client, const char *topic, Metadata **out, Error *err);
/* The next answer on `answers`, which the caller frees; it may hold an error. */
MUST_USE bool kafka_await(KafkaClient *client, rd_kafka_queue_t *answers, const char *doing,
                          rd_kafka_event_t **out, Error *err);
