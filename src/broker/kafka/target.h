/* broker/kafka/target.h: what a plan and a canary need to know of a topic. */
#pragma once
#include "broker/driver.h"
#include "broker/kafka/client.h"

/* The depth is the lag of the group that `target` names; failing that, of the slowest group that
 * has members; failing that, of the slowest group; and with no group, the whole topic. */
MUST_USE bool kafka_target_facts(KafkaClient *client, const Origin *target, Arena *arena,
                                 QueueFacts *out, Error *err);
