/* broker/kafka/target.h: what a plan and a canary need to know of a topic. */
#pragma once
#include "broker/driver.h"
#include "broker/kafka/client.h"

/* The depth is the lag of the slowest group that has members; failing that, of the slowest group;
 * and with no group, the whole topic. Once `written` holds the ends of what a replay wrote to the
 * topic, the lag counts only up to those: that of a busy topic as a whole is never zero.
 * `client` is a consumer. */
MUST_USE bool kafka_target_facts(KafkaClient *client, const char *topic, const Partitions *written,
                                 Arena *arena, QueueFacts *out, Error *err);
/* A topic that is missing or closed to dlo has no readers: nothing can be sent there. */
MUST_USE bool kafka_target_reach(KafkaClient *client, const char *topic, Arena *arena,
                                 TargetReach *out, Error *err);
