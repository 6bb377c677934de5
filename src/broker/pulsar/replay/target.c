/* broker/pulsar/replay/target.c: Pulsar's own protocol tells whether a topic exists. Only its admin
 * API tells who subscribes, and how far behind they are. */
#include "broker/pulsar/replay/publisher.h"

#include "broker/pulsar/names.h"
#include "broker/pulsar/replay/state.h"
#include "broker/pulsar/replay/stats.h"

typedef struct {
    Fact exists;
    int partitions;
    JsonValue stats;   /* Empty when they cannot be had. */
    const char *blind; /* Why not, as a clause; NULL for a missing topic. */
} Sight;

static bool read_stats(PulsarPublisher *self, const char *topic, Arena *arena, Sight *sight,
                       Error *err)
{
    const char *what = sight->partitions > 0
                           ? "partitioned-stats?perPartition=true&getPreciseBacklog=true"
                           : "stats?getPreciseBacklog=true";
    JsonValue stats;
    if (pulsar_admin_get(self->admin, topic, what, arena, &stats, err) &&
        (pulsar_stats_are_readable(stats) ||
         error_set(err, ERROR_INVALID, "`management` did not answer as Pulsar's admin API does"))) {
        sight->stats = stats;
        return true;
    }
    sight->blind = arena_printf(arena, "dlo cannot list its subscriptions (%s)", err->message);
    return err->code != ERROR_UNAVAILABLE;
}

static bool look_at(PulsarPublisher *self, const char *topic, Arena *arena, Sight *out, Error *err)
{
    *out = (Sight){.exists = FACT_YES};
    if (!pulsar_publisher_wake(self, err))
        return false;
    if (!pulsar_publisher_partitions(self, topic, &out->partitions, err)) {
        out->exists = err->code == ERROR_NOT_FOUND ? FACT_NO : FACT_UNKNOWN;
        out->blind = out->exists == FACT_NO ? NULL : arena_strdup(arena, err->message);
        return pulsar_publisher_is_refused(self, err);
    }
    if (self->admin)
        return read_stats(self, topic, arena, out, err);
    out->blind =
        "dlo cannot list its subscriptions until the config gives the broker `management`, "
        "the URL of Pulsar's admin API";
    return true;
}

bool pulsar_inspect(Publisher *publisher, const Origin *target, Arena *arena, QueueFacts *out,
                    Error *err)
{
    PulsarPublisher *self = (PulsarPublisher *)publisher;
    const char *topic = pulsar_topic_of(arena, pulsar_full_name(arena, target->queue));
    Sight sight;
    if (!look_at(self, topic, arena, &sight, err))
        return false;
    /* A topic without partitions keeps order as one partition does. */
    *out = (QueueFacts){sight.exists, -1, -1, .partitions = MAX(sight.partitions, 1)};
    if (sight.stats.len > 0)
        pulsar_stats_facts(arena, sight.stats, topic, self->awaited, out);
    if (sight.exists == FACT_UNKNOWN)
        ARENA_APPEND(arena, out->warnings, out->warning_count, sight.blind);
    if (sight.partitions > 1 && !target->partition_value_case)
        ARENA_APPEND(arena, out->warnings, out->warning_count,
                     arena_printf(arena,
                                  "%s has %d partitions. Unless a letter failed on a topic with as "
                                  "many, its key is hashed as Java's client does by default, and "
                                  "other producers may put that key elsewhere",
                                  topic, sight.partitions));
    return true;
}

bool pulsar_reach(Publisher *publisher, const Origin *target, Arena *arena, TargetReach *out,
                  Error *err)
{
    const char *topic = pulsar_topic_of(arena, pulsar_full_name(arena, target->queue));
    Sight sight;
    if (!look_at((PulsarPublisher *)publisher, topic, arena, &sight, err))
        return false;
    /* A topic that dlo may not look up refuses its messages too. */
    *out = sight.stats.len > 0
               ? pulsar_stats_reach(arena, sight.stats)
               : (TargetReach){.unseen_readers = sight.exists == FACT_YES ? sight.blind : NULL};
    return true;
}

/* A role that may read a topic's statistics may still be kept from its policies. */
TargetLimits pulsar_limits(Publisher *publisher, const Origin *target, Arena *arena)
{
    PulsarPublisher *self = (PulsarPublisher *)publisher;
    static const char *const questions[] = {"backlogQuotaMap?applied=true",
                                            "messageTTL?applied=true"};
    JsonValue answers[G_N_ELEMENTS(questions)] = {0};
    Error err = {0};
    const char *topic = pulsar_full_name(arena, target->queue);
    for (size_t i = 0; self->admin && !pulsar_name_fault(topic) && i < G_N_ELEMENTS(questions) &&
                       err.code != ERROR_UNAVAILABLE;
         i++)
        if (!pulsar_admin_get(self->admin, topic, questions[i], arena, &answers[i], &err))
            answers[i] = BYTES("");
    TargetLimits limits = pulsar_policy_limits(answers[0], answers[1]);
    if (err.code == ERROR_UNAVAILABLE)
        limits.trouble = arena_strdup(arena, err.message);
    return limits;
}
