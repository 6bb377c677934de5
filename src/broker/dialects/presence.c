/* broker/dialects/presence.c: a drain's recent answers. All are forgotten together. */
#include "broker/dialects/presence.h"

#include "base/clock.h"
#include "base/log.h"

#include <string.h>

enum {
    ANSWERS_MAX = 1000
};

#define KEEP_US (10 * SECOND_US)

struct PresenceCache {
    QueueLookup broker;
    GTree *answers; /* A queue's name to its Presence. */
    int64_t forget_us;
    bool has_failed; /* So that a broker that is silent holds up a drain only once. */
};

Presence queue_presence(QueueLookup lookup, const char *queue)
{
    return lookup.find ? lookup.find(lookup.context, queue) : PRESENCE_UNTOLD;
}

Presence presence_unanswered(const char *broker, const char *queue, const Error *err)
{
    log_warn("cannot tell whether a queue exists, so origins that depend on it are left open",
             LOG_TEXT("broker", broker), LOG_TEXT("queue", queue), LOG_TEXT("error", err->message));
    return PRESENCE_UNANSWERED;
}

static int compare_names(const void *a, const void *b, G_GNUC_UNUSED void *context)
{
    return strcmp(a, b);
}

PresenceCache *presence_cache_new(QueueLookup broker)
{
    PresenceCache *cache = g_new0(PresenceCache, 1);
    cache->broker = broker;
    cache->answers = g_tree_new_full(compare_names, NULL, g_free, NULL);
    return cache;
}

void presence_cache_free(PresenceCache *cache)
{
    if (cache)
        g_tree_destroy(cache->answers);
    g_free(cache);
}

static Presence find_cached(void *context, const char *queue)
{
    PresenceCache *cache = context;
    void *known = NULL;
    if (clock_steady_us() > cache->forget_us || g_tree_nnodes(cache->answers) >= ANSWERS_MAX) {
        g_tree_remove_all(cache->answers);
        cache->forget_us = clock_steady_us() + KEEP_US;
        cache->has_failed = false;
    }
    if (g_tree_lookup_extended(cache->answers, queue, NULL, &known))
        return (Presence)GPOINTER_TO_INT(known);
    if (cache->has_failed)
        return PRESENCE_UNANSWERED;
    Presence presence = queue_presence(cache->broker, queue);
    cache->has_failed = presence == PRESENCE_UNANSWERED;
    if (cache->has_failed)
        cache->forget_us = clock_steady_us() + KEEP_US;
    g_tree_insert(cache->answers, g_strdup(queue), GINT_TO_POINTER(presence));
    return presence;
}

QueueLookup presence_cache_lookup(PresenceCache *cache)
{
    return (QueueLookup){find_cached, cache};
}
