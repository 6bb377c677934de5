/* broker/rabbitmq/route.c: the choice of a route, and the names of dlo's exchanges. */
#include "broker/rabbitmq/route.h"

#include "base/digest.h"
#include "broker/rabbitmq/deaths.h"
#include "broker/rabbitmq/settings.h"

#include <string.h>

#define PREFIX "dlo.replay."
#define REDIRECTED_MARK "to."
#define DIGEST_MARK "sha256."

static const char *name_exchange(Arena *arena, RouteKind kind, const char *rest)
{
    g_assert(kind == ROUTE_OWN || kind == ROUTE_REDIRECTED);
    return arena_printf(arena, PREFIX "%s%s", kind == ROUTE_REDIRECTED ? REDIRECTED_MARK : "",
                        rest);
}

const char *route_spare_exchange_name(Arena *arena, RouteKind kind, const char *queue)
{
    Digest digest = DIGEST_OF(bytes_of_string(queue));
    const char *hex = bytes_to_hex(arena, bytes_of(digest.bytes, sizeof digest.bytes));
    return name_exchange(arena, kind, arena_printf(arena, DIGEST_MARK "%s", hex));
}

const char *route_exchange_name(Arena *arena, RouteKind kind, const char *queue)
{
    /* Two queues must never share an exchange. */
    bool is_ambiguous =
        g_str_has_prefix(queue, REDIRECTED_MARK) || g_str_has_prefix(queue, DIGEST_MARK);
    const char *name = name_exchange(arena, kind, queue);
    return is_ambiguous || strlen(name) > SHORT_STRING_MAX
               ? route_spare_exchange_name(arena, kind, queue)
               : name;
}

const char *route_queue_of_exchange(const char *exchange)
{
    if (!g_str_has_prefix(exchange, PREFIX))
        return "";
    const char *rest = exchange + strlen(PREFIX);
    if (g_str_has_prefix(rest, REDIRECTED_MARK))
        rest += strlen(REDIRECTED_MARK);
    return g_str_has_prefix(rest, DIGEST_MARK) ? "" : rest;
}

/* Now, or by the replay after which it failed. Where the origin is not known, the operator is
 * taken to have named it. */
static bool is_redirected(const Origin *origin, const Origin *target)
{
    return (*origin->queue && !g_str_equal(origin->queue, target->queue)) ||
           g_str_has_prefix(origin->exchange, PREFIX REDIRECTED_MARK);
}

RouteKind route_kind(const Letter *letter, const Origin *target)
{
    if (target->topic)
        return ROUTE_EXCHANGE;
    if (!target_has_own_key(target))
        return ROUTE_DEFAULT;
    /* A retry loop sends a message back by all of its keys, so two would double it. */
    return is_redirected(letter->origin, target) && !deaths_show_retry_loop(letter)
               ? ROUTE_REDIRECTED
               : ROUTE_OWN;
}
