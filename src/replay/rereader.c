/* replay/rereader.c: each queue is asked for once, and a broker that is out of reach only once. */
#include "replay/rereader.h"

struct Rereader {
    Reader *reader;
    Publishers *publishers;
    DialectList dialects;
    GHashTable *presences;   /* From "BROKER/QUEUE" to its Presence. */
    GHashTable *unreachable; /* Of BrokerConfig. */
};

typedef struct {
    Rereader *rereader;
    const BrokerConfig *broker;
} Asker;

Rereader *rereader_new(Reader *reader, Publishers *publishers, DialectList dialects)
{
    Rereader *rereader = g_new(Rereader, 1);
    *rereader = (Rereader){reader, publishers, dialects,
                           g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
                           g_hash_table_new(NULL, NULL)};
    return rereader;
}

void rereader_free(Rereader *rereader)
{
    if (!rereader)
        return;
    g_hash_table_unref(rereader->presences);
    g_hash_table_unref(rereader->unreachable);
    g_free(rereader);
}

static Presence ask_broker(Rereader *rereader, const BrokerConfig *broker, const char *queue)
{
    g_autoptr(Arena) arena = arena_new();
    Origin *target = PROTO_NEW(arena, origin);
    target->broker = broker->name;
    target->queue = queue;
    QueueFacts facts;
    Error ignored;
    if (g_hash_table_contains(rereader->unreachable, broker))
        return PRESENCE_UNANSWERED;
    reader_disconnect(rereader->reader);
    if (!publishers_inspect(rereader->publishers, target, arena, &facts, &ignored)) {
        g_hash_table_add(rereader->unreachable, (void *)broker);
        return PRESENCE_UNANSWERED;
    }
    return presence_in(&facts);
}

static Presence find_queue(void *context, const char *queue)
{
    const Asker *asker = context;
    g_autofree char *key = g_strconcat(asker->broker->name, "/", queue, NULL);
    Presence *known = g_hash_table_lookup(asker->rereader->presences, key);
    if (!known) {
        known = g_new(Presence, 1);
        *known = ask_broker(asker->rereader, asker->broker, queue);
        g_hash_table_insert(asker->rereader->presences, g_steal_pointer(&key), known);
    }
    return *known;
}

Rereading rereader_read(Rereader *rereader, const Letter *stored, Arena *arena)
{
    Letter drained = *stored;
    if (!drained.source) {
        drained.source = PROTO_NEW(arena, source);
        drained.source->broker = stored->origin->broker;
    }
    Asker asker = {rereader, config_broker(rereader->reader->config, drained.source->broker)};
    BrokerConfig *broker = ARENA_NEW(arena, BrokerConfig, 1);
    *broker = asker.broker ? *asker.broker : (BrokerConfig){.name = drained.source->broker};
    broker->dialects = rereader->dialects;

    const BrokerDriver *driver = NULL;
    Error ignored;
    if (!asker.broker || !broker_driver(broker, &driver, &ignored))
        driver = broker_driver_of_message(stored->message);
    QueueLookup lookup = {0};
    if (asker.broker && rereader->publishers)
        lookup = (QueueLookup){find_queue, &asker};
    return (Rereading){driver, broker, broker_reread(arena, driver, broker, &drained, lookup)};
}
