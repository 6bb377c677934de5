/* broker/kafka/pointers/fetcher.h: reads single records by their place, in no group. */
#pragma once
#include "broker/kafka/client.h"

typedef struct {
    const char *topic;
    int32_t partition;
    int64_t offset;
} RecordPlace;

typedef struct KafkaFetcher KafkaFetcher;

/* It connects on first use. */
KafkaFetcher *kafka_fetcher_new(const BrokerConfig *broker);
void kafka_fetcher_free(KafkaFetcher *fetcher);

/* The caller frees `*out`. ERROR_NOT_FOUND, ERROR_FORBIDDEN and ERROR_CORRUPT say why that record
 * cannot be had; after any other error it may be worth asking again. */
MUST_USE bool kafka_fetch(KafkaFetcher *fetcher, RecordPlace place, rd_kafka_message_t **out,
                          Error *err);
/* Stops reading ahead, and forgets what it has learnt of topics. */
void kafka_fetcher_rest(KafkaFetcher *fetcher);
/* It has been at work for a second. The next fetch then rests it first. */
bool kafka_fetcher_is_due_rest(const KafkaFetcher *fetcher);
