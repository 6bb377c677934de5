/* broker/rabbitmq/publisher.c: pipelined publishing in which a bad publication fails alone.
 * RabbitMQ refuses a message by closing the channel, which leaves all others in flight in doubt.
 * So whatever it is known to refuse is not sent, and whatever it might refuse is sent by itself. */
#include "broker/rabbitmq/publisher.h"

#include "broker/rabbitmq/amqp/properties.h"
#include "broker/rabbitmq/confirms.h"
#include "broker/rabbitmq/nacks.h"
#include "broker/rabbitmq/rabbitmq.h"
#include "broker/rabbitmq/router.h"

#include <string.h>

/* A header frame's own bytes: type, channel, size, class, weight, body size and end mark. */
#define HEADER_FRAME_OVERHEAD 20
/* After nacks that leave publications in doubt, this many times fewer are sent at once. */
#define IN_FLIGHT_DIVISOR 8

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
    size_t in_flight_max;
    char *
        doubted_queue; /* Its latest answers were nacks that left publications in doubt. Or NULL. */
    uint8_t *frame;    /* Room to try out properties. */
} RabbitPublisher;

/* No heartbeats, since nobody would send them while the publisher lies idle. */
static bool connect_link(RabbitPublisher *self, Error *err)
{
    g_clear_pointer(&self->link, link_close);
    self->has_published = false;
    self->proven_size = 0;
    router_forget(self->router);
    return link_open(&self->settings, "dlo replay", 0, &self->link, err);
}

bool rabbit_publisher_open(const BrokerConfig *broker, Publisher **out, Error *err)
{
    RabbitPublisher *self = g_new0(RabbitPublisher, 1);
    g_autoptr(Publisher) publisher = &self->base;
    publisher->driver = &rabbitmq_driver;
    self->arena = arena_new();
    self->router = router_new();
    self->in_flight_max = SIZE_MAX;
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
    g_free(self->doubted_queue);
    g_free(self->frame);
    g_free(self);
}

/* After a failed call. A new connection would only hide an alarm. */
static bool reconnect(RabbitPublisher *self, Error *err)
{
    return !*self->link->blocked_by && connect_link(self, err);
}

/* A connection that died while idle is found, and replaced, before anything depends on it. */
static bool wake(RabbitPublisher *self, Error *err)
{
    return link_demand(self->link, CHANNEL_SPARE, AMQP_BASIC_QOS_METHOD, &(amqp_basic_qos_t){0},
                       err) ||
           reconnect(self, err);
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

static void add_bcc(Arena *arena, amqp_table_t *headers, const char *key)
{
    amqp_field_value_t *name = ARENA_NEW(arena, amqp_field_value_t, 1);
    *name = (amqp_field_value_t){AMQP_FIELD_KIND_UTF8, .value.bytes = amqp_cstring_bytes(key)};
    headers->entries[headers->num_entries++] = (amqp_table_entry_t){
        amqp_cstring_bytes("BCC"), {AMQP_FIELD_KIND_ARRAY, .value.array = {1, name}}};
}

static bool encode(RabbitPublisher *self, Arena *arena, const Publication *publication,
                   const Route *route, amqp_basic_properties_t *out, Error *err)
{
    if (header_first(publication->message, "CC") || header_first(publication->message, "BCC"))
        return error_set(err, ERROR_INVALID,
                         "a CC or BCC header would send copies to other queues");
    if (!properties_encode(arena, publication->message, out, err))
        return false;
    if (route->hidden_key)
        add_bcc(arena, &out->headers, route->hidden_key);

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

static void fail(Publication *publication, const char *reason)
{
    publication->outcome = OUTCOME_FAILED;
    publication->reason = reason;
}

static bool must_look_again(const Confirms *confirms)
{
    return confirms->saw_nack || confirms->saw_lost_route;
}

/* Leaves the publication unsent when an answer to an earlier one ends the round. */
static bool send_publication(RabbitPublisher *self, Confirms *confirms, Publication *publication,
                             const Route *route, Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    amqp_basic_properties_t properties;
    Error refusal;
    if (!encode(self, arena, publication, route, &properties, &refusal)) {
        fail(publication, arena_strdup(confirms->arena, refusal.message));
        return true;
    }

    Bytes body = message_body(publication->message);
    bool is_doubted = g_strcmp0(self->doubted_queue, publication->target->queue) == 0;
    bool alone = is_doubted || may_be_refused(self, route, &properties, body);
    bool must_wait = alone || confirms->unanswered >= self->in_flight_max;
    if ((must_wait && !confirms_await(confirms, err)) || !confirms_take(confirms, err))
        return false;
    if (must_look_again(confirms))
        return true;
    if (!open_channel(self, err))
        return false;
    confirms_expect(confirms, publication);
    if (!link_publish(self->link, CHANNEL_MAIN, route->exchange, route->routing_key, &properties,
                      body, err) ||
        (alone && !confirms_await(confirms, err)))
        return false;
    if (is_doubted && !confirms_was_nacked(publication))
        g_clear_pointer(&self->doubted_queue, g_free);
    if (alone && self->link->channel_is_open[CHANNEL_MAIN]) {
        *route->is_open = true;
        self->proven_size = MAX(self->proven_size, body.len);
    }
    return true;
}

static bool find_target(Link *link, const Origin *target, QueueFacts *out, Error *err)
{
    if (!target->topic)
        return link_find_queue(link, bytes_of_string(target->queue), out, err);
    *out = (QueueFacts){.depth = -1, .consumers = -1};
    return probe_exchange_exists(link, target->queue, &out->exists, err);
}

/* One target's share of a round. */
typedef struct {
    const char *queue;
    bool is_exchange;
    QueueFacts before;
    Publication **publications; /* Those that have a route, in order. */
    size_t count;
} Share;

/* A look at the queues, then publishes until all are sent or an answer calls for another look. */
typedef struct {
    Arena *arena;
    Share *shares;
    size_t share_count;
} Round;

static bool find_share(Link *link, Round *round, const Origin *target, Share **out, Error *err)
{
    for (size_t i = round->share_count; i-- > 0;) {
        *out = &round->shares[i];
        if (g_str_equal((*out)->queue, target->queue) && (*out)->is_exchange == target->topic)
            return true;
    }
    Share share = {.queue = target->queue, .is_exchange = target->topic};
    if (!find_target(link, target, &share.before, err))
        return false;
    /* It would nack whatever it got, just as if it had crashed with it. */
    bool is_down = !share.is_exchange && link_found_queue_down(link);
    ARENA_APPEND(round->arena, round->shares, round->share_count, share);
    *out = &round->shares[round->share_count - 1];
    return !is_down ||
           error_set(err, ERROR_UNAVAILABLE, "the queue is down: %s", link->refusal.text);
}

/* All calls are made before the first publish, since a call would pass over confirms. */
static bool find_route(RabbitPublisher *self, Round *round, Publication *publication, Route *route,
                       Arena *arena, Error *err)
{
    const char *queue = publication->target->queue;
    Share *share = NULL;
    if (!find_share(self->link, round, publication->target, &share, err))
        return false;
    if (!*queue || strlen(queue) > SHORT_STRING_MAX)
        fail(publication,
             arena_printf(arena, "a queue's name has 1 to %d bytes", SHORT_STRING_MAX));
    else if (share->before.exists == FACT_NO)
        fail(publication, arena_printf(arena, "%s %s does not exist",
                                       share->is_exchange ? "exchange" : "queue", queue));
    else if (!router_find(self->router, self->link, publication, route, err))
        return false;
    else if (route->failure)
        fail(publication, arena_strdup(arena, route->failure));
    else
        ARENA_APPEND(round->arena, share->publications, share->count, publication);
    return true;
}

/* Returns whether there was a nack. */
static bool count_answers(const Share *share, NackEvidence *evidence)
{
    size_t smallest_nacked = SIZE_MAX;
    for (size_t i = 0; i < share->count; i++) {
        const Publication *publication = share->publications[i];
        size_t size = message_body(publication->message).len;
        if (publication->outcome == OUTCOME_CONFIRMED) {
            evidence->confirmed++;
            evidence->had_room_later |= size >= smallest_nacked;
        } else if (confirms_was_nacked(publication)) {
            smallest_nacked = MIN(smallest_nacked, size);
        }
    }
    return smallest_nacked != SIZE_MAX;
}

static bool settle_nacks(RabbitPublisher *self, const Confirms *confirms, const Share *share,
                         Error *err)
{
    NackEvidence evidence = {.before = share->before};
    QueueType type;
    /* One of an exchange's queues may have nacked what the others took. */
    if (share->is_exchange || !count_answers(share, &evidence))
        return true;
    if (!link_find_queue(self->link, bytes_of_string(share->queue), &evidence.after, err) ||
        !router_queue_type(self->router, self->link, share->queue, &type, err))
        return false;
    evidence.is_quorum = type == QUEUE_QUORUM;
    evidence.outlived_nack = confirms_outlived_nack(confirms, share->queue);
    evidence.nacked_again = g_strcmp0(self->doubted_queue, share->queue) == 0;
    if (!nacks_were_refusals(&evidence)) {
        g_free(self->doubted_queue);
        self->doubted_queue = g_strdup(share->queue);
        /* A short queue that its consumer soon empties would do this again and again. */
        self->in_flight_max = MAX(MIN(self->in_flight_max, share->count) / IN_FLIGHT_DIVISOR, 1);
        return true;
    }
    for (size_t i = 0; i < share->count; i++) {
        Publication *publication = share->publications[i];
        if (confirms_was_nacked(publication) || publication->outcome == OUTCOME_UNSENT) {
            fail(publication, "the queue is full");
            publication->target_full = true;
        }
    }
    return true;
}

static bool send_round(RabbitPublisher *self, Confirms *confirms, Publication *publications,
                       size_t count, Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    Round round = {.arena = arena};
    Route *routes = ARENA_NEW(arena, Route, count);
    if (confirms->saw_lost_route)
        router_forget(self->router);
    router_refresh(self->router);
    confirms_begin_round(confirms);

    for (size_t i = 0; i < count; i++)
        if (publications[i].outcome == OUTCOME_UNSENT &&
            !find_route(self, &round, &publications[i], &routes[i], confirms->arena, err))
            return false;
    for (size_t i = 0; i < count && !must_look_again(confirms); i++)
        if (publications[i].outcome == OUTCOME_UNSENT &&
            !send_publication(self, confirms, &publications[i], &routes[i], err))
            return false;
    if (!confirms_await(confirms, err))
        return false;
    for (size_t i = 0; i < round.share_count && confirms->saw_nack; i++)
        if (!settle_nacks(self, confirms, &round.shares[i], err))
            return false;
    return true;
}

bool rabbit_publish(Publisher *publisher, Publication *publications, size_t count, Arena *arena,
                    Error *err)
{
    RabbitPublisher *self = (RabbitPublisher *)publisher;
    for (size_t i = 0; i < count; i++)
        publications[i].outcome = OUTCOME_UNSENT;
    if (!wake(self, err) || !await_readiness(self, err))
        return false;

    /* A round ends early only on the answer to a publication, so each leaves fewer to send. */
    Confirms confirms = {.arena = arena, .link = self->link, .published = &self->published};
    do {
        if (!send_round(self, &confirms, publications, count, err)) {
            confirms_abandon(&confirms, err->message);
            return false;
        }
    } while (must_look_again(&confirms));
    return true;
}

bool rabbit_inspect(Publisher *publisher, const Origin *target, Arena *arena, QueueFacts *out,
                    Error *err)
{
    RabbitPublisher *self = (RabbitPublisher *)publisher;
    /* The question itself finds a connection that died while idle. */
    if (!find_target(self->link, target, out, err) &&
        !(reconnect(self, err) && find_target(self->link, target, out, err)))
        return false;
    if (target->topic)
        ARENA_APPEND(arena, out->warnings, out->warning_count,
                     arena_printf(arena,
                                  "%s is an exchange: every queue that is now bound for a letter's "
                                  "key gets it, and if there is none, it is caught again",
                                  target->queue));
    /* A stream always tells 0 consumers, and a length that is seconds old and counts what they
     * have read too. */
    QueueType type = QUEUE_UNASKED;
    if (out->consumers == 0 &&
        !router_queue_type(self->router, self->link, target->queue, &type, err))
        return false;
    if (type == QUEUE_STREAM)
        out->depth = out->consumers = -1;
    return true;
}

bool rabbit_reach(Publisher *publisher, const Origin *target, Arena *arena, TargetReach *out,
                  Error *err)
{
    RabbitPublisher *self = (RabbitPublisher *)publisher;
    return router_reach(self->router, self->link, target, arena, out, err) ||
           (reconnect(self, err) &&
            router_reach(self->router, self->link, target, arena, out, err));
}
