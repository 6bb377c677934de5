/* broker/rabbitmq/publisher.c: pipelined publishing in which a bad parcel fails alone.
 * RabbitMQ refuses a message by closing the channel, which leaves all others in flight in doubt.
 * So whatever it is known to refuse is not sent, and whatever it might refuse is sent by itself. */
#include "broker/rabbitmq/publisher.h"

#include "broker/rabbitmq/confirms.h"
#include "broker/rabbitmq/properties.h"
#include "broker/rabbitmq/rabbitmq.h"
#include "broker/rabbitmq/route.h"

#include <string.h>

/* A header frame's own bytes: type, channel, size, class, weight, body size and end mark. */
#define HEADER_FRAME_OVERHEAD 20

typedef struct {
    Publisher base;
    Arena *arena;
    RabbitSettings settings;
    Router *router;
    Link *link;
    bool has_published; /* On this link. */
    uint64_t published; /* On its main channel. */
    /* The largest body that the broker has taken: it does not tell its limit. */
    size_t proven_size;
    uint8_t *frame; /* Room to try out properties. */
} RabbitPublisher;

/* No heartbeats, since nobody would send them while the publisher lies idle. */
static bool connect_link(RabbitPublisher *self, Error *err)
{
    g_clear_pointer(&self->link, link_close);
    self->has_published = false;
    self->proven_size = 0;
    return link_open(&self->settings, "dlo replay", 0, &self->link, err);
}

bool rabbit_publisher_open(const BrokerConfig *broker, Publisher **out, Error *err)
{
    RabbitPublisher *self = g_new0(RabbitPublisher, 1);
    g_autoptr(Publisher) publisher = &self->base;
    publisher->driver = &rabbitmq_driver;
    self->arena = arena_new();
    self->router = router_new();
    self->frame = g_malloc(AMQP_DEFAULT_FRAME_SIZE);
    if (!rabbit_settings_read(self->arena, broker, &self->settings, err) ||
        !connect_link(self, err))
        return false;
    *out = g_steal_pointer(&publisher);
    return true;
}

void rabbit_publisher_close(Publisher *publisher)
{
    RabbitPublisher *self = (RabbitPublisher *)publisher;
    link_close(self->link);
    router_free(self->router);
    arena_free(self->arena);
    g_free(self->frame);
    g_free(self);
}

/* A connection that died while idle is found, and replaced, before anything depends on it. */
static bool wake(RabbitPublisher *self, Error *err)
{
    if (link_demand(self->link, CHANNEL_SPARE, AMQP_BASIC_QOS_METHOD, &(amqp_basic_qos_t){0}, err))
        return true;
    return !*self->link->blocked_by && connect_link(self, err);
}

/* RabbitMQ tells of an alarm only once a connection has published. A message in a transaction that
 * is rolled back reaches nobody, and saves a letter from being stuck in doubt instead. */
static bool await_readiness(RabbitPublisher *self, Error *err)
{
    if (self->has_published)
        return true;
    self->has_published = true;
    Link *link = self->link;
    const void *answer = NULL;
    return link_demand(link, CHANNEL_SPARE, AMQP_TX_SELECT_METHOD, &(amqp_tx_select_t){0}, err) &&
           link_publish(link, CHANNEL_SPARE, BYTES(""), BYTES(""), NULL, BYTES("?"), err) &&
           link_call(link, CHANNEL_SPARE, AMQP_TX_ROLLBACK_METHOD, &(amqp_tx_rollback_t){0},
                     &answer, err);
}

static bool open_channel(RabbitPublisher *self, Error *err)
{
    if (self->link->channel_is_open[CHANNEL_MAIN])
        return true;
    self->published = 0;
    return link_demand(self->link, CHANNEL_MAIN, AMQP_CONFIRM_SELECT_METHOD,
                       &(amqp_confirm_select_t){0}, err);
}

static void add_bcc(Arena *arena, amqp_table_t *headers, const char *queue)
{
    amqp_field_value_t *name = ARENA_NEW(arena, amqp_field_value_t, 1);
    *name = (amqp_field_value_t){AMQP_FIELD_KIND_UTF8, .value.bytes = amqp_cstring_bytes(queue)};
    headers->entries[headers->num_entries++] = (amqp_table_entry_t){
        amqp_cstring_bytes("BCC"), {AMQP_FIELD_KIND_ARRAY, .value.array = {1, name}}};
}

static bool encode(RabbitPublisher *self, Arena *arena, const Parcel *parcel, const Route *route,
                   amqp_basic_properties_t *out, Error *err)
{
    const char *queue = parcel->target->queue;
    if (!*queue || strlen(queue) > SHORT_STRING_MAX)
        return error_set(err, ERROR_INVALID, "a queue's name has 1 to %d bytes", SHORT_STRING_MAX);
    if (header_first(parcel->message, "CC") || header_first(parcel->message, "BCC"))
        return error_set(err, ERROR_INVALID,
                         "a CC or BCC header would send copies to other queues");
    if (!properties_encode(arena, parcel->message, out, err))
        return false;
    if (route->by_bcc)
        add_bcc(arena, &out->headers, queue);

    int frame_max = MIN(amqp_get_frame_max(self->link->state), AMQP_DEFAULT_FRAME_SIZE);
    amqp_bytes_t room = {(size_t)frame_max - HEADER_FRAME_OVERHEAD, self->frame};
    return amqp_encode_properties(AMQP_BASIC_CLASS, out, room) >= 0 ||
           error_set(err, ERROR_TOO_LARGE,
                     "its headers and properties do not fit the frame_max of %d bytes; remove a "
                     "large one with --remove-header",
                     frame_max);
}

static bool may_be_refused(const RabbitPublisher *self, const Route *route,
                           const amqp_basic_properties_t *properties, Bytes body)
{
    amqp_flags_t flags = properties->_flags;
    return !*route->is_open || body.len > self->proven_size || flags & AMQP_BASIC_EXPIRATION_FLAG ||
           (flags & AMQP_BASIC_USER_ID_FLAG &&
            !bytes_is(from_amqp(properties->user_id), self->settings.user)) ||
           (flags & AMQP_BASIC_REPLY_TO_FLAG &&
            bytes_is(from_amqp(properties->reply_to), DIRECT_REPLY_TO));
}

static bool send_parcel(RabbitPublisher *self, Confirms *confirms, Parcel *parcel,
                        const Route *route, Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    amqp_basic_properties_t properties;
    Error refusal;
    if (!encode(self, arena, parcel, route, &properties, &refusal)) {
        parcel->outcome = OUTCOME_FAILED;
        parcel->reason = arena_strdup(confirms->arena, refusal.message);
        return true;
    }

    Bytes body = message_body(parcel->message);
    bool alone = may_be_refused(self, route, &properties, body);
    if ((alone && !confirms_await(confirms, err)) || !confirms_take(confirms, err) ||
        !open_channel(self, err))
        return false;
    confirms_expect(confirms, parcel);
    if (!link_publish(self->link, CHANNEL_MAIN, route->exchange, route->routing_key, &properties,
                      body, err) ||
        (alone && !confirms_await(confirms, err)))
        return false;
    if (alone && self->link->channel_is_open[CHANNEL_MAIN]) {
        *route->is_open = true;
        self->proven_size = MAX(self->proven_size, body.len);
    }
    return true;
}

static bool send_parcels(RabbitPublisher *self, Confirms *confirms, Parcel *parcels, size_t count,
                         Error *err)
{
    /* Finding a route makes calls, which would pass over confirms. */
    Route *routes = ARENA_NEW(confirms->arena, Route, count);
    router_refresh(self->router);
    for (size_t i = 0; i < count; i++)
        if (!router_find(self->router, self->link, parcels[i].target, &routes[i], err))
            return false;
    for (size_t i = 0; i < count; i++)
        if (!send_parcel(self, confirms, &parcels[i], &routes[i], err))
            return false;
    return confirms_await(confirms, err);
}

bool rabbit_publish(Publisher *publisher, Parcel *parcels, size_t count, Arena *arena, Error *err)
{
    RabbitPublisher *self = (RabbitPublisher *)publisher;
    for (size_t i = 0; i < count; i++)
        parcels[i].outcome = OUTCOME_UNSENT;
    if (!wake(self, err) || !await_readiness(self, err))
        return false;

    Confirms confirms = {.arena = arena, .link = self->link, .published = &self->published};
    if (send_parcels(self, &confirms, parcels, count, err))
        return true;
    confirms_abandon(&confirms, err->message);
    return false;
}

bool rabbit_inspect(Publisher *publisher, const Origin *target, Arena *arena, QueueFacts *out,
                    Error *err)
{
    RabbitPublisher *self = (RabbitPublisher *)publisher;
    bool needs_exchange = false;
    if (!wake(self, err) ||
        !link_find_queue(self->link, bytes_of_string(target->queue), out, err) ||
        !route_needs_exchange(self->link, target, &needs_exchange, err))
        return false;
    if (needs_exchange && out->exists != FACT_NO) {
        const char *warning = arena_printf(
            arena,
            "a routing key of %s is another queue's name, so dlo will declare the exchange %s; "
            "without the right to do so, it sends with the key %s instead",
            target->queue, route_exchange_name(arena, target->queue), target->queue);
        ARENA_APPEND(arena, out->warnings, out->warning_count, warning);
    }
    return true;
}

bool rabbit_inspect_drain(Publisher *publisher, const DrainConfig *drain, Arena *arena,
                          QueueFacts *out, Error *err)
{
    Origin queue = ORIGIN__INIT;
    queue.queue = drain->from;
    return rabbit_inspect(publisher, &queue, arena, out, err);
}
