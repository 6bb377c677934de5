/* broker/pulsar/replay/stats.h: what a topic's statistics and policies, as the admin API gives
 * them, mean for a replay. Pure. */
#pragma once
#include "broker/driver.h"
#include "json/answer.h"

/* False unless it is JSON that lists subscriptions. */
bool pulsar_stats_are_readable(JsonValue stats);
TargetReach pulsar_stats_reach(Arena *arena, JsonValue stats);
/* Sets the depth, the consumers and warnings. The depth is the longest backlog of the `awaited`
 * subscriptions, or of all where the topic has none of those. */
void pulsar_stats_facts(Arena *arena, JsonValue stats, const char *topic, TextList awaited,
                        QueueFacts *facts);
/* Either may be empty. */
TargetLimits pulsar_policy_limits(JsonValue backlog_quotas, JsonValue ttl_s);
