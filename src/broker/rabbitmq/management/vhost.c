/* broker/rabbitmq/management/vhost.c: fetches the lists, and counts a queue's consumers. */
#include "broker/rabbitmq/management/vhost.h"

#include "broker/rabbitmq/delivery.h"
#include "broker/rabbitmq/stream/peek.h"

#include <inttypes.h>

static bool list_policies(Management *management, Arena *arena, Listings *listings, Error *err)
{
    bool is_listed =
        management_list(management, "policies", POLICY_COLUMNS, arena, &listings->policies, err);
    /* Otherwise they only tell of alternate exchanges, which is not worth failing for. */
    if (!topology_needs_policies(listings->queues))
        return true;
    return is_listed && management_list(management, "operator-policies", POLICY_COLUMNS, arena,
                                        &listings->operator_policies, err);
}

bool vhost_read(Management *management, const RabbitSettings *settings, Vhost **out, Error *err)
{
    g_autoptr(Arena) answers = arena_new();
    Listings listings = {0};
    Link *link = NULL;
    if (!management_list_pages(management, "queues", QUEUE_COLUMNS, answers, &listings.queues,
                               err) ||
        !management_list_pages(management, "exchanges", EXCHANGE_COLUMNS, answers,
                               &listings.exchanges, err) ||
        !management_list(management, "bindings", BINDING_COLUMNS, answers, &listings.bindings,
                         err) ||
        !list_policies(management, answers, &listings, err) ||
        !link_open(settings, "dlo survey", 0, &link, err))
        return false;
    listings.is_version_4 = rabbit_is_at_least(link, 4, 0);
    Arena *arena = arena_new();
    Vhost *vhost = ARENA_NEW(arena, Vhost, 1);
    *vhost = (Vhost){arena, management, link, .topology = topology_read(arena, &listings)};
    vhost->routes = death_routes_of(arena, &vhost->topology);
    *out = vhost;
    return true;
}

void vhost_free(Vhost *vhost)
{
    if (!vhost)
        return;
    link_close(vhost->link);
    arena_free(vhost->arena);
}

static void count_listed(const Topology *topology, JsonValue listed, Consumers *consumers)
{
    g_autoptr(Arena) arena = arena_new();
    const char *name = answer_text(arena, answer_member(answer_member(listed, "queue"), "name"));
    const char *tag = answer_text(arena, answer_member(listed, "consumer_tag"));
    const Queue *queue = name ? topology_queue(topology, name) : NULL;
    if (!queue)
        return;
    if (tag && g_str_has_prefix(tag, DRAIN_CONSUMER_TAG))
        consumers[queue - topology->queues].own++;
    else
        consumers[queue - topology->queues].foreign++;
}

static bool list_consumers(Vhost *vhost, Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    JsonList listed = {0};
    /* A broker that collects no statistics refuses to list them. */
    if (management_list(vhost->management, "consumers", "consumer_tag,queue.name", arena, &listed,
                        err)
            ? !management_sees_consumers(vhost->management, &vhost->lists_own, &vhost->lists_all,
                                         err)
            : err->code != ERROR_INVALID)
        return false;
    vhost->consumers = ARENA_NEW(vhost->arena, Consumers, vhost->topology.queue_count);
    for (size_t i = 0; i < listed.count; i++)
        count_listed(&vhost->topology, listed.items[i], vhost->consumers);
    return true;
}

static bool read_count(const Vhost *vhost, const Queue *queue, Consumers *consumers, Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    JsonValue answer;
    if (!management_get_queue(vhost->management, queue->name, "consumers", arena, &answer, err))
        return err->code == ERROR_NOT_FOUND;
    consumers->counted = answer_number(answer_member(answer, "consumers"), 0);
    return true;
}

static bool judge_consumers(Vhost *vhost, const Queue *queue, int64_t now, Stance stance,
                            const char **passed_over, Error *err)
{
    if (!vhost->consumers && !list_consumers(vhost, err))
        return false;
    Consumers consumers = vhost->consumers[queue - vhost->topology.queues];
    consumers.now = now;
    consumers.lists_own = vhost->lists_own;
    consumers.lists_all = vhost->lists_all;
    consumers.is_stream = queue->kind == KIND_STREAM;
    if (choice_needs_count(&consumers, stance) && !read_count(vhost, queue, &consumers, err))
        return false;
    int64_t others = choice_other_consumers(&consumers, stance);
    if (others > 0)
        *passed_over = arena_printf(vhost->arena, "it has other consumers (%" PRId64 ")", others);
    return true;
}

bool vhost_judge(Vhost *vhost, const Queue *queue, Stance stance, const char **passed_over,
                 Error *err)
{
    QueueFacts facts = {.consumers = -1};
    const char *by_settings = choice_by_settings(vhost->arena, &vhost->routes, queue);
    *passed_over = NULL;
    /* Asking would keep a delay queue with x-expires from ever being deleted. */
    if (!queue->is_temporary && !queue_is_delay(queue) &&
        !link_find_queue(vhost->link, bytes_of_string(queue->name), &facts, err))
        return false;
    if (facts.consumers >= 0 &&
        !judge_consumers(vhost, queue, facts.consumers, stance, passed_over, err))
        return false;
    if (!*passed_over)
        *passed_over = by_settings;
    if (!*passed_over && facts.consumers < 0 && stance == STANCE_TAKING)
        *passed_over = arena_printf(vhost->arena, "dlo cannot count its consumers: %s",
                                    vhost->link->refusal.text);
    return true;
}
