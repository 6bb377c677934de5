/* broker/kafka/claims.h: reading and putting the marks by which owner.h decides. */
#pragma once
#include "broker/kafka/commits.h"
#include "broker/kafka/drained.h"
#include "letter/drain_memory.h"

typedef struct KafkaClaims KafkaClaims;

/* All are borrowed. */
KafkaClaims *kafka_claims_new(KafkaClient *client, const BrokerConfig *broker,
                              const DrainMemory *memory, const KafkaDrained *drained);
void kafka_claims_free(KafkaClaims *claims);

/* Judges the drains' topics, and marks those that it may. `*out` has the
 * partitions to subscribe to. A client that has not joined the group changes nothing. */
MUST_USE bool kafka_claims_review(KafkaClaims *claims, KafkaCommits *commits, Partitions **out,
                                  Error *err);

/* The rest are as of the last review. Whether the next should come soon: */
bool kafka_claims_are_pending(const KafkaClaims *claims);
/* False while a topic is subscribed to that is not yet this store's. */
bool kafka_claims_allow_reading(const KafkaClaims *claims);
bool kafka_claims_own(const KafkaClaims *claims, const char *topic);
/* Which of the drain's topics is another's, and the remedy; or NULL. */
const char *kafka_claims_problem(const KafkaClaims *claims, const KafkaDrain *drain, Arena *arena);
