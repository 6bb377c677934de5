/* replay/publishers.c: one slot for each broker of the config. */
#include "replay/publishers.h"

#include "base/clock.h"
#include "config/changes.h"
#include "store/jobs/evidence.h"

/* A group may join, or a right be taken away, during a long job. */
#define REACH_LIFE_US (30 * SECOND_US)

typedef struct {
    Arena *arena;
    int64_t asked_us;
    TargetReach reach;
} KnownReach;

typedef struct {
    Publisher *publisher;
    HeldConfig *opened_with; /* NULL unless that is an earlier config, which it points into. */
} Slot;

struct Publishers {
    const Config *config;
    Slot *slots;
    GHashTable *reaches; /* From `reach_key` to KnownReach. */
    GHashTable *reports; /* From "BROKER/QUEUE" to the Fact that its consumers report. */
};

static void known_reach_free(void *known)
{
    arena_free(((KnownReach *)known)->arena);
}

Publishers *publishers_new(const Config *config)
{
    Publishers *publishers = g_new0(Publishers, 1);
    publishers->config = config;
    publishers->slots = g_new0(Slot, config->brokers.count);
    publishers->reaches = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, known_reach_free);
    publishers->reports = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    return publishers;
}

static void slot_close(Slot *slot)
{
    publisher_close(slot->publisher);
    held_config_release(slot->opened_with);
    *slot = (Slot){0};
}

void publishers_follow(Publishers *publishers, HeldConfig *before, const Config *config)
{
    g_assert(before->config == publishers->config);
    g_autofree Slot *slots = publishers->slots;
    publishers->config = config;
    publishers->slots = g_new0(Slot, config->brokers.count);
    for (size_t i = 0; i < before->config->brokers.count; i++) {
        const BrokerConfig *old = &before->config->brokers.items[i];
        const BrokerConfig *broker = config_broker(config, old->name);
        if (!slots[i].publisher || !broker || !config_brokers_equal(old, broker)) {
            slot_close(&slots[i]);
            continue;
        }
        if (!slots[i].opened_with)
            slots[i].opened_with = held_config_acquire(before);
        publishers->slots[broker - config->brokers.items] = slots[i];
    }
    g_hash_table_remove_all(publishers->reaches);
}

void publishers_free(Publishers *publishers)
{
    if (!publishers)
        return;
    for (size_t i = 0; i < publishers->config->brokers.count; i++)
        slot_close(&publishers->slots[i]);
    g_hash_table_unref(publishers->reaches);
    g_hash_table_unref(publishers->reports);
    g_free(publishers->slots);
    g_free(publishers);
}

Origin target_address(const Target *target)
{
    Origin address = ORIGIN__INIT;
    address.broker = target->broker;
    address.queue = target->queue;
    address.topic = target->topic;
    return address;
}

static Slot *slot_of(Publishers *publishers, const BrokerConfig *broker)
{
    return &publishers->slots[broker - publishers->config->brokers.items];
}

bool publishers_get(Publishers *publishers, const BrokerConfig *broker, Publisher **out, Error *err)
{
    Publisher **slot = &slot_of(publishers, broker)->publisher;
    const BrokerDriver *driver = NULL;
    if (!*slot &&
        (!broker_driver(broker, &driver, err) || !driver->publisher_open(broker, slot, err)))
        return error_wrap(err, "broker %s", broker->name);
    *out = *slot;
    return true;
}

bool publishers_inspect(Publishers *publishers, const Origin *target, Arena *arena, QueueFacts *out,
                        Error *err)
{
    const BrokerConfig *broker = config_broker(publishers->config, target->broker);
    if (!broker)
        return error_set(err, ERROR_NOT_FOUND, "the config has no broker named %s", target->broker);
    Publisher *publisher = NULL;
    if (!publishers_get(publishers, broker, &publisher, err))
        return false;
    *out = (QueueFacts){.depth = -1, .consumers = -1};
    if (publisher->driver->inspect(publisher, target, arena, out, err))
        return true;
    slot_close(slot_of(publishers, broker));
    return error_wrap(err, "broker %s", broker->name);
}

bool publishers_is_empty(Publishers *publishers, const Origin *target, Fact *out, Error *err)
{
    Publisher *publisher =
        slot_of(publishers, config_broker(publishers->config, target->broker))->publisher;
    *out = FACT_UNKNOWN;
    return !publisher->driver->is_empty ||
           publisher->driver->is_empty(publisher, target, out, err) ||
           error_wrap(err, "broker %s", target->broker);
}

static char *reach_key(const Origin *target)
{
    return g_strdup_printf("%d%d%s/%s", target->topic, target_has_own_key(target), target->broker,
                           target->queue);
}

const TargetReach *publishers_known_reach(Publishers *publishers, const Origin *target)
{
    g_autofree char *key = reach_key(target);
    const KnownReach *known = g_hash_table_lookup(publishers->reaches, key);
    return known && clock_steady_us() - known->asked_us < REACH_LIFE_US ? &known->reach : NULL;
}

bool publishers_reach(Publishers *publishers, const Origin *target, const TargetReach **out,
                      Error *err)
{
    *out = publishers_known_reach(publishers, target);
    if (*out)
        return true;
    const BrokerConfig *broker = config_broker(publishers->config, target->broker);
    g_autoptr(Arena) arena = arena_new();
    KnownReach *known = ARENA_NEW(arena, KnownReach, 1);
    Publisher *publisher = NULL;
    if (!publishers_get(publishers, broker, &publisher, err))
        return false;
    const BrokerDriver *driver = publisher->driver;
    if (driver->reach && !driver->reach(publisher, target, arena, &known->reach, err))
        return error_wrap(err, "broker %s", broker->name);
    known->asked_us = clock_steady_us();
    known->arena = g_steal_pointer(&arena);
    g_hash_table_replace(publishers->reaches, reach_key(target), known);
    *out = &known->reach;
    return true;
}

static const BrokerConfig *managed_broker(const Publishers *publishers, const char *name)
{
    const BrokerConfig *broker = config_broker(publishers->config, name);
    return broker && broker->management ? broker : NULL;
}

bool publishers_limits(Publishers *publishers, const Origin *target, Arena *arena,
                       TargetLimits *out, Error *err)
{
    const BrokerConfig *broker = managed_broker(publishers, target->broker);
    Publisher *publisher = NULL;
    if (broker && !publishers_get(publishers, broker, &publisher, err))
        return false;
    *out = broker ? publisher->driver->limits(publisher, target, arena) : NO_LIMITS;
    return true;
}

bool publishers_learn_reports(Publishers *publishers, Db *db, const char *broker, const char *queue,
                              Error *err)
{
    if (!managed_broker(publishers, broker))
        return true;
    g_autofree char *name = g_strjoin("/", broker, queue, NULL);
    bool has_reports = false;
    if (g_hash_table_contains(publishers->reports, name))
        return true;
    if (!target_has_reports(db, broker, queue, &has_reports, err))
        return false;
    g_hash_table_insert(publishers->reports, g_steal_pointer(&name),
                        GINT_TO_POINTER(has_reports ? FACT_YES : FACT_NO));
    return true;
}

const char *publishers_dead_end(Publishers *publishers, const Letter *letter, const Origin *target)
{
    const BrokerConfig *broker = managed_broker(publishers, target->broker);
    Publisher *publisher = broker ? slot_of(publishers, broker)->publisher : NULL;
    if (!publisher || !publisher->driver->dead_end || target_reported_letter(target, letter))
        return NULL;
    g_autofree char *name = g_strjoin("/", target->broker, target->queue, NULL);
    return GPOINTER_TO_INT(g_hash_table_lookup(publishers->reports, name)) == FACT_YES
               ? NULL
               : publisher->driver->dead_end(publisher, letter, target);
}
