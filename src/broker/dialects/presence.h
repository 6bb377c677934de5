/* broker/dialects/presence.h: whether a broker has a queue, asked at most every few seconds. */
#pragma once
#include "base/error.h"

typedef enum {
    PRESENCE_UNTOLD,     /* This broker does not say, or not to dlo's account. */
    PRESENCE_UNANSWERED, /* Asking failed. */
    PRESENCE_MISSING,
    PRESENCE_EXISTS,
    PRESENCE_CONSUMED, /* It exists, and has a consumer. */
} Presence;

/* {0} can tell nothing. */
typedef struct {
    Presence (*find)(void *context, const char *queue);
    void *context;
} QueueLookup;

Presence queue_presence(QueueLookup lookup, const char *queue);
/* Logs why, and gives PRESENCE_UNANSWERED. */
Presence presence_unanswered(const char *broker, const char *queue, const Error *err);

/* It belongs to one thread at a time. */
typedef struct PresenceCache PresenceCache;

PresenceCache *presence_cache_new(QueueLookup broker);
void presence_cache_free(PresenceCache *cache);
QueueLookup presence_cache_lookup(PresenceCache *cache);
