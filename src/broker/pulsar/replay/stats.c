/* broker/pulsar/replay/stats.c: every subscription gets every message, in every cluster that the
 * topic is replicated to. */
#include "broker/pulsar/replay/stats.h"

#include "base/clock.h"

#include <stdlib.h>

/* The broker's own, which hands nothing to a consumer. */
#define COMPACTOR "__compaction"

static size_t count_members(JsonValue container)
{
    size_t count = 0;
    for (JsonMember each = {0}; container.len > 0 && json_next_member(container, &each);)
        count++;
    return count;
}

bool pulsar_stats_are_readable(JsonValue stats)
{
    JsonValue subscriptions = answer_member(stats, "subscriptions");
    return subscriptions.len > 0 && json_type_of(subscriptions) == JSON_TYPE_OBJECT;
}

static bool next_subscription(JsonValue stats_subscriptions, JsonMember *member)
{
    while (json_next_member(stats_subscriptions, member))
        if (!json_string_is(member->name, BYTES(COMPACTOR)))
            return true;
    return false;
}

/* A topic's subscriptions are those of all its partitions together. */
static const char *unread_partition(Arena *arena, JsonValue stats)
{
    JsonValue partitions = answer_member(stats, "partitions");
    for (JsonMember each = {0}; partitions.len > 0 && json_next_member(partitions, &each);)
        if (pulsar_stats_are_readable(each.value) &&
            !next_subscription(answer_member(each.value, "subscriptions"), &(JsonMember){0}))
            return answer_text(arena, each.name);
    return NULL;
}

TargetReach pulsar_stats_reach(Arena *arena, JsonValue stats)
{
    TargetReach reach = {0};
    JsonValue subscriptions = answer_member(stats, "subscriptions");
    for (JsonMember each = {0}; next_subscription(subscriptions, &each);)
        ARENA_APPEND(arena, reach.readers, reach.reader_count, answer_text(arena, each.name));
    if (reach.reader_count > 0)
        qsort(reach.readers, reach.reader_count, sizeof *reach.readers, string_order);
    const char *unread = unread_partition(arena, stats);
    if (count_members(answer_member(stats, "replication")) > 0)
        reach.unseen_readers = "it is replicated to other clusters, whose subscriptions get it too";
    else if (reach.reader_count == 0)
        reach.no_way_back = "it has no subscription, so Pulsar may drop the message, and one that "
                            "is made later starts after it by default: subscribe first";
    else if (unread)
        reach.no_way_back = arena_printf(
            arena, "%s has no subscription, so Pulsar may drop what goes there: subscribe first",
            unread);
    return reach;
}

static bool is_among(JsonValue name, TextList names)
{
    for (size_t i = 0; i < names.count; i++)
        if (json_string_is(name, bytes_of_string(names.items[i])))
            return true;
    return false;
}

/* A message that waits for its delivery time is not behind. */
static int64_t backlog_of(JsonValue subscription)
{
    return answer_number(answer_member(subscription, "msgBacklogNoDelayed"),
                         answer_number(answer_member(subscription, "msgBacklog"), -1));
}

void pulsar_stats_facts(Arena *arena, JsonValue stats, const char *topic, TextList awaited,
                        QueueFacts *facts)
{
    JsonValue subscriptions = answer_member(stats, "subscriptions");
    bool has_awaited = false;
    for (JsonMember each = {0}; next_subscription(subscriptions, &each);)
        has_awaited |= is_among(each.name, awaited);
    facts->depth = -1;
    facts->consumers = 0;
    for (JsonMember each = {0}; next_subscription(subscriptions, &each);) {
        if (has_awaited && !is_among(each.name, awaited))
            continue;
        facts->depth = MAX(facts->depth, backlog_of(each.value));
        facts->consumers += (int64_t)count_members(answer_member(each.value, "consumers"));
    }
    if (answer_member(subscriptions, COMPACTOR).len > 0)
        ARENA_APPEND(arena, facts->warnings, facts->warning_count,
                     arena_printf(arena,
                                  "topic %s is compacted: a replayed message replaces any newer "
                                  "value of its key",
                                  topic));
}

TargetLimits pulsar_policy_limits(JsonValue backlog_quotas, JsonValue ttl_s)
{
    TargetLimits limits = NO_LIMITS;
    JsonValue quota = answer_member(backlog_quotas, "destination_storage");
    int64_t bytes = answer_number(answer_member(quota, "limitSize"), -1);
    int64_t seconds = answer_number(ttl_s, 0);
    if (bytes > 0)
        limits.bytes = bytes;
    limits.overflow = answer_is_text(answer_member(quota, "policy"), "consumer_backlog_eviction")
                          ? OVERFLOW_DROPS_OLDEST
                          : OVERFLOW_REFUSES;
    if (seconds > 0 && seconds <= INT32_MAX)
        limits.ttl_us = seconds * SECOND_US;
    return limits;
}
