/* broker/kafka/gaps.h: records that Kafka deleted before the drain had read them.
 *
 * librdkafka goes on at the first record that is left. Offsets also jump over transaction markers,
 * compacted records and whatever another replica read, so a jump alone proves nothing. */
#pragma once
#include "broker/driver.h"
#include "broker/kafka/client.h"

typedef struct KafkaGaps KafkaGaps;

KafkaGaps *kafka_gaps_new(void);
void kafka_gaps_free(KafkaGaps *gaps);

/* For every record, before any offset past it is committed. */
MUST_USE bool kafka_gaps_follow(KafkaGaps *gaps, KafkaClient *client,
                                const rd_kafka_message_t *record, Error *err);
/* Moves on to the consumer's positions, which pass the markers that end transactions. */
void kafka_gaps_catch_up(KafkaGaps *gaps, const Partitions *positions);
/* Adds a warning for each of the latest gaps in the drain's topics. */
void kafka_gaps_tell(const KafkaGaps *gaps, const DrainConfig *drain, Arena *arena,
                     QueueFacts *facts);
