/* letter/cause/queue_group.c: the shapes of generated names. Cause ids depend on them. */
#include "letter/cause/queue_group.h"

#include "base/bytes.h"

#include <string.h>

#define DIGITS "0123456789"
#define BASE64_URL "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz-_" DIGITS

enum {
    BASE64_UUID_LENGTH = 22
};

static const char *const by_prefix[] = {
    "amq.gen-*",            /* RabbitMQ */
    "stomp-subscription-*", /* RabbitMQ's STOMP plugin */
    "spring.gen-*",         /* Spring AMQP's AnonymousQueue */
    "temp-queue://*",       /* ActiveMQ Classic */
    "temp-topic://*",
};

/* Spring Cloud Stream's queue for a consumer with no group is DESTINATION.anonymous.UUID. */
static size_t anonymous_prefix_length(const char *queue)
{
    size_t size = strlen(queue);
    size_t length = size - MIN(size, BASE64_UUID_LENGTH);
    bool fits = bytes_has_suffix(bytes_of(queue, length), ".anonymous.") &&
                strspn(queue + length, BASE64_URL) == BASE64_UUID_LENGTH;
    return fits ? length : 0;
}

/* A consumer of ActiveMQ Classic knows a temporary queue as ID:HOST-PORT-TIME-N:N:N. */
static bool is_activemq_id(const char *queue)
{
    const char *last = strrchr(queue, ':');
    return g_str_has_prefix(queue, "ID:") && last > queue + strlen("ID") && last[1] != '\0' &&
           last[1 + strspn(last + 1, DIGITS)] == '\0';
}

const char *queue_group(Arena *arena, const char *queue)
{
    for (size_t i = 0; i < G_N_ELEMENTS(by_prefix); i++)
        if (strncmp(queue, by_prefix[i], strlen(by_prefix[i]) - 1) == 0)
            return by_prefix[i];
    if (is_activemq_id(queue))
        return "ID:*";
    /* Artemis's temporary queues, and Spring's with UUIDNamingStrategy. */
    if (g_uuid_string_is_valid(queue))
        return "*-*-*-*-*";
    size_t length = anonymous_prefix_length(queue);
    return length > 0 ? arena_printf(arena, "%.*s*", (int)length, queue) : queue;
}
