/* broker/rabbitmq/management/targets.c: a recent look at the vhost, and what followed from it. */
#include "broker/rabbitmq/management/targets.h"

#include "base/clock.h"
#include "broker/rabbitmq/management/vhost.h"
#include "broker/rabbitmq/management/way_back.h"

#define LOOK_LIFE_US (20 * SECOND_US)

enum {
    /* Each letter may have a key of its own. */
    DEAD_ENDS_KEPT_MAX = 10000
};

struct Targets {
    const BrokerConfig *broker;
    const RabbitSettings *settings;
    Management *management;
    int64_t next_look_us;
    Error trouble;         /* Of the latest look; its code is 0 when there was none. */
    Vhost *vhost;          /* NULL until a look has succeeded. */
    Fact *is_drained;      /* For each of its queues. */
    GHashTable *dead_ends; /* From a queue and keys to the remedy, or to "". */
};

bool targets_new(const BrokerConfig *broker, const RabbitSettings *settings, Targets **out,
                 Error *err)
{
    Management *management = NULL;
    if (!management_new(broker, settings, &management, err))
        return false;
    *out = g_new(Targets, 1);
    **out = (Targets){.broker = broker,
                      .settings = settings,
                      .management = management,
                      .dead_ends = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free)};
    return true;
}

void targets_free(Targets *targets)
{
    if (!targets)
        return;
    g_hash_table_unref(targets->dead_ends);
    vhost_free(targets->vhost);
    management_free(targets->management);
    g_free(targets);
}

static void look_if_due(Targets *self)
{
    if (clock_steady_us() < self->next_look_us)
        return;
    Vhost *vhost = NULL;
    if (vhost_read(self->management, self->settings, &vhost, &self->trouble)) {
        vhost_free(self->vhost);
        self->vhost = vhost;
        self->is_drained = ARENA_NEW(vhost->arena, Fact, vhost->topology.queue_count);
        self->trouble.code = 0;
        g_hash_table_remove_all(self->dead_ends);
    }
    self->next_look_us = clock_steady_us() + LOOK_LIFE_US;
}

static const Queue *find_queue(const Targets *self, const char *name)
{
    return self->vhost ? topology_queue(&self->vhost->topology, name) : NULL;
}

/* A queue that a pattern matches counts as drained until something shows that it is passed over. */
static bool is_drained(Targets *self, const char *name)
{
    const Queue *queue = find_queue(self, name);
    Fact *known = queue ? &self->is_drained[queue - self->vhost->topology.queues] : NULL;
    if (known && *known != FACT_UNKNOWN)
        return *known == FACT_YES;
    g_autoptr(Arena) arena = arena_new();
    const DrainConfig *drain = config_drain(arena, self->broker, name);
    const char *passed_over = NULL;
    if (drain && drain->pattern && queue && !self->trouble.code &&
        !vhost_judge(self->vhost, queue, STANCE_ASKING, &passed_over, &self->trouble))
        return true;
    if (known && !self->trouble.code)
        *known = drain && !passed_over ? FACT_YES : FACT_NO;
    return drain && !passed_over;
}

bool targets_is_drained(Targets *targets, const Origin *target)
{
    look_if_due(targets);
    return !target->topic && is_drained(targets, target->queue);
}

static int64_t read_usual_bytes(const Targets *self, const char *queue)
{
    g_autoptr(Arena) arena = arena_new();
    JsonValue answer;
    Error ignored;
    if (self->trouble.code ||
        !management_get_queue(self->management, queue, "messages_ready,message_bytes_ready", arena,
                              &answer, &ignored))
        return 0;
    int64_t count = answer_number(answer_member(answer, "messages_ready"), 0);
    return count > 0 ? answer_number(answer_member(answer, "message_bytes_ready"), 0) / count : 0;
}

TargetLimits targets_read_limits(Targets *targets, const Origin *target, Arena *arena)
{
    look_if_due(targets);
    const Queue *queue = target->topic ? NULL : find_queue(targets, target->queue);
    TargetLimits limits = queue ? queue->limits : NO_LIMITS;
    if (limits.bytes != NO_LIMIT)
        limits.usual_bytes = read_usual_bytes(targets, target->queue);
    if (targets->trouble.code)
        limits.trouble = arena_strdup(arena, targets->trouble.message);
    return limits;
}

static const char *find_dead_end(Targets *self, const Queue *queue, TextList keys, Arena *arena)
{
    const Topology *topology = &self->vhost->topology;
    QueueList reached = routing_all(arena, topology, queue, keys);
    for (size_t i = 0; i < reached.count; i++)
        if (is_drained(self, reached.items[i]->name))
            return "";
    return way_back_remedy(arena, topology, queue, keys, reached);
}

const char *targets_dead_end(Targets *targets, const Letter *letter, const Origin *target)
{
    const Queue *queue = target->topic ? NULL : find_queue(targets, target->queue);
    /* A consumer takes nothing out of a stream, so nothing is lost there. */
    if (!queue || queue->kind == KIND_STREAM ||
        (way_back_is_consumers(letter, target) && is_drained(targets, letter->source->queue)))
        return NULL;
    g_autoptr(Arena) arena = arena_new();
    TextList keys = way_back_keys(arena, letter, target);
    const char *name =
        arena_printf(arena, "%zu %zu %s", (size_t)(queue - targets->vhost->topology.queues),
                     keys.count, queue->dead_letter_key ? "" : keys.items[0]);
    char *remedy = g_hash_table_lookup(targets->dead_ends, name);
    if (!remedy) {
        if (g_hash_table_size(targets->dead_ends) == DEAD_ENDS_KEPT_MAX)
            g_hash_table_remove_all(targets->dead_ends);
        remedy = g_strdup(find_dead_end(targets, queue, keys, arena));
        g_hash_table_insert(targets->dead_ends, g_strdup(name), remedy);
    }
    return *remedy ? remedy : NULL;
}
