/* broker/rabbitmq/management/survey.c: goes through all queues, for the patterns and for doctor. */
#include "broker/rabbitmq/management/survey.h"

#include "broker/rabbitmq/management/flaws.h"
#include "broker/rabbitmq/management/vhost.h"

typedef struct {
    const BrokerConfig *broker;
    RabbitSettings settings;
    Management *management;
    Vhost *vhost;
    bool *is_drained; /* For each queue of the topology. */
} Visit;

static void visit_end(Visit *visit)
{
    vhost_free(visit->vhost);
    management_free(visit->management);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Visit, visit_end)

static bool visit_begin(Visit *visit, Arena *arena, Error *err)
{
    return rabbit_settings_read(arena, visit->broker, &visit->settings, err) &&
           management_new(visit->broker, &visit->settings, &visit->management, err) &&
           vhost_read(visit->management, &visit->settings, &visit->vhost, err);
}

static bool match_queues(Visit *visit, TextList drained, Arena *arena, Survey *survey, Error *err)
{
    const Topology *topology = &visit->vhost->topology;
    bool *is_drained = visit->is_drained = ARENA_NEW(arena, bool, topology->queue_count);
    for (size_t i = 0; i < drained.count; i++) {
        const Queue *queue = topology_queue(topology, drained.items[i]);
        if (queue)
            is_drained[queue - topology->queues] = true;
    }
    for (size_t i = 0; i < topology->queue_count; i++) {
        const Queue *queue = &topology->queues[i];
        PatternMatch match = {.drain = config_drain(arena, visit->broker, queue->name)};
        const char *why = NULL;
        if (match.drain && match.drain->pattern) {
            if (!vhost_judge(visit->vhost, queue, is_drained[i] ? STANCE_DRAINING : STANCE_TAKING,
                             &why, err))
                return false;
            match.passed_over = why ? arena_strdup(arena, why) : NULL;
            ARENA_APPEND(arena, survey->matches, survey->match_count, match);
        }
        is_drained[i] = match.drain && !why;
    }
    return true;
}

bool rabbit_find_drains(const BrokerConfig *broker, TextList drained, Arena *arena, DrainList *out,
                        Error *err)
{
    g_auto(Visit) visit = {.broker = broker};
    Survey survey = {0};
    if (!visit_begin(&visit, arena, err) || !match_queues(&visit, drained, arena, &survey, err))
        return false;
    *out = (DrainList){0};
    for (size_t i = 0; i < survey.match_count; i++)
        if (!survey.matches[i].passed_over)
            ARENA_APPEND(arena, out->items, out->count, *survey.matches[i].drain);
    return true;
}

bool rabbit_survey(const BrokerConfig *broker, TextList drained, Arena *arena, Survey *out,
                   Error *err)
{
    g_auto(Visit) visit = {.broker = broker};
    Survey survey = {0};
    if (!visit_begin(&visit, arena, err) || !match_queues(&visit, drained, arena, &survey, err))
        return false;
    const Vhost *vhost = visit.vhost;
    survey.queue_count = vhost->topology.queue_count;
    flaws_find(arena, &vhost->topology, visit.is_drained, &survey);
    if (vhost->consumers && !vhost->lists_own)
        survey.blind_spot =
            "it does not list dlo's own consumers, so only one replica drains each queue of a "
            "pattern, and goes on if another consumer joins: give the account the tag monitoring, "
            "and leave RabbitMQ's statistics on";
    *out = survey;
    return true;
}
