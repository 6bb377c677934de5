/* replay/publishers.c: one slot for each broker of the config. */
#include "replay/publishers.h"

struct Publishers {
    const Config *config;
    Publisher **slots;
};

Publishers *publishers_new(const Config *config)
{
    Publishers *publishers = g_new0(Publishers, 1);
    publishers->config = config;
    publishers->slots = g_new0(Publisher *, config->brokers.count);
    return publishers;
}

void publishers_free(Publishers *publishers)
{
    if (!publishers)
        return;
    for (size_t i = 0; i < publishers->config->brokers.count; i++)
        publisher_close(publishers->slots[i]);
    g_free(publishers->slots);
    g_free(publishers);
}

static Publisher **slot_of(Publishers *publishers, const BrokerConfig *broker)
{
    return &publishers->slots[broker - publishers->config->brokers.items];
}

bool publishers_get(Publishers *publishers, const BrokerConfig *broker, Publisher **out, Error *err)
{
    Publisher **slot = slot_of(publishers, broker);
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
    publisher_close(g_steal_pointer(slot_of(publishers, broker)));
    return error_wrap(err, "broker %s", broker->name);
}
