/* broker/activemq/artemis.c: requests to activemq.management, whose replies are JSON. */
#include "broker/activemq/artemis.h"

#include "base/clock.h"
#include "broker/activemq/dialects.h"

#include <inttypes.h>
#include <jansson.h>
#include <string.h>

enum {
    REPLY_CONSUMER = 1,
    /* A listing is as long as the prefetch, so one that fails is not tried for every message. */
    MESSAGES_BETWEEN_FAILED_LISTINGS = 100,
};

struct Artemis {
    const AmqSettings *settings;
    AmqLink *link;
    Destination replies;
    bool awaits_reply;
    char *refusal; /* Why dlo may not ask, once that is known. */
};

Artemis *artemis_new(const AmqSettings *settings)
{
    Artemis *artemis = g_new0(Artemis, 1);
    artemis->settings = settings;
    return artemis;
}

void artemis_free(Artemis *artemis)
{
    if (!artemis)
        return;
    amq_link_close(artemis->link);
    g_free(artemis->refusal);
    g_free(artemis);
}

void artemis_listing_clear(ArtemisListing *listing)
{
    g_clear_pointer(&listing->delivering, json_decref);
}

static bool call(Artemis *artemis, FrameVisit *visit, void *context, Error *err)
{
    Answer answer;
    if (artemis->refusal)
        return true;
    if (!amq_link_call(artemis->link, visit, context, &answer, err))
        return false;
    if (strstr(answer.refusal, "SecurityException"))
        artemis->refusal = g_strdup(answer.refusal);
    return artemis->refusal || !*answer.refusal ||
           error_set(err, ERROR_UNAVAILABLE, "Artemis refused to be asked: %s", answer.refusal);
}

static bool connect_if_needed(Artemis *artemis, Error *err)
{
    /* A reply that came too late must not be taken for the next one. */
    if (artemis->link && (artemis->awaits_reply || amq_link_is_stale(artemis->link)))
        g_clear_pointer(&artemis->link, amq_link_close);
    if (artemis->link || artemis->refusal)
        return true;
    if (!amq_link_open(artemis->settings, &artemis->link, err))
        return false;
    artemis->awaits_reply = true;
    Outbox *outbox = &artemis->link->outbox;
    const char *name = arena_printf(artemis->link->arena, "%s:1", outbox->connection_id);
    artemis->replies = (Destination){WIRE_TEMPORARY_QUEUE, bytes_of_string(name)};
    command_open_producer(outbox);
    command_create(outbox, artemis->replies);
    if (!call(artemis, NULL, NULL, err))
        return false;
    if (!artemis->refusal)
        command_subscribe(outbox, REPLY_CONSUMER, artemis->replies, 1, true);
    return call(artemis, NULL, NULL, err);
}

typedef struct {
    Arena *arena;
    Dispatch dispatch;
    bool has_come;
} Reply;

static void take_reply(AmqFrame frame, void *context)
{
    Reply *reply = context;
    if (frame.type == WIRE_DISPATCH)
        reply->has_come = dispatch_read(reply->arena, frame.fields, &reply->dispatch);
}

static void put_request(Artemis *artemis, Arena *arena, const char *resource, Header *question,
                        const char *arguments)
{
    Message *request = PROTO_NEW(arena, message);
    request->jms = PROTO_NEW(arena, jms_properties);
    request->jms->kind = JMS_KIND__JMS_KIND_TEXT;
    request->reply_to = destination_format(arena, artemis->replies);
    message_set_body(request, bytes_of_string(arguments));
    header_add(arena, request,
               header_new_text(arena, BYTES("_AMQ_ResourceName"), bytes_of_string(resource)));
    header_add(arena, request, question);
    command_send(&artemis->link->outbox, 0, (Destination){WIRE_QUEUE, BYTES("activemq.management")},
                 (Destination){0}, request);
}

/* `*out` is an array that holds the result or the text of a failure, or NULL if dlo may not ask. */
static bool ask(Artemis *artemis, const char *resource, const char *kind, const char *name,
                const char *arguments, json_t **out, Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    Reply reply = {.arena = arena};
    if (!connect_if_needed(artemis, err))
        return false;
    if (artemis->refusal)
        return true;
    artemis->awaits_reply = true;
    put_request(artemis, arena, resource,
                header_new_text(arena, bytes_of_string(kind), bytes_of_string(name)), arguments);
    if (!call(artemis, take_reply, &reply, err))
        return false;
    if (artemis->refusal)
        return true;

    int64_t deadline_us = clock_steady_us() + artemis->settings->timeout_us;
    for (AmqFrame frame; !reply.has_come; take_reply(frame, &reply)) {
        if (!amq_link_next(artemis->link, deadline_us, &frame, err))
            return false;
        if (frame.type == WIRE_NULL)
            return error_set(err, ERROR_UNAVAILABLE, "Artemis's management address did not reply");
    }
    artemis->awaits_reply = false;
    command_ack(&artemis->link->outbox, REPLY_CONSUMER, artemis->replies,
                reply.dispatch.encoded_id);
    const char *text = bytes_to_text(arena, message_body(reply.dispatch.message));
    *out = json_loads(text, JSON_ALLOW_NUL, NULL);
    return true;
}

/* The result is JSON inside a JSON string, in which a sender's NUL or lone surrogate may stand. */
static json_t *parse_listing(const json_t *result)
{
    const json_t *text = json_array_get(result, 0);
    return json_loadb(json_string_value(text), json_string_length(text), JSON_ALLOW_NUL, NULL);
}

bool artemis_ask_queue(Artemis *artemis, const char *queue, const char *operation,
                       const char *arguments, json_t **out, Error *err)
{
    const char *qualified = strstr(queue, "::");
    g_autofree char *resource = g_strconcat("queue.", qualified ? qualified + 2 : queue, NULL);
    json_auto_t *result = NULL;
    if (!ask(artemis, resource, "_AMQ_OperationName", operation, arguments, &result, err))
        return false;
    *out = parse_listing(result);
    return true;
}

static json_int_t journal_id(const json_t *message)
{
    return json_integer_value(json_object_get(message, "messageID"));
}

static bool list_delivering(Artemis *artemis, ArtemisListing *listing, const AmqLink *consumer,
                            const char *queue, Error *err)
{
    json_auto_t *consumers = NULL;
    if (!artemis_ask_queue(artemis, queue, "listDeliveringMessagesAsJSON", "[]", &consumers, err))
        return false;
    g_clear_pointer(&listing->delivering, json_decref);
    for (size_t i = 0; i < json_array_size(consumers); i++) {
        const json_t *each = json_array_get(consumers, i);
        const char *name = json_string_value(json_object_get(each, "consumerName"));
        if (name && strstr(name, consumer->outbox.connection_id))
            listing->delivering = json_incref(json_object_get(each, "elements"));
    }
    listing->shown = 0;
    for (size_t i = 0; i < json_array_size(listing->delivering); i++)
        if (journal_id(json_array_get(listing->delivering, i)) == listing->last_shown)
            listing->shown = i + 1;
    return true;
}

/* A message that did not come in over OpenWire gets an id that ends in its id in the journal. */
static bool is_same_message(const json_t *listed, const Dispatch *dispatch)
{
    const char *id = json_string_value(json_object_get(listed, "__HDR_MESSAGE_ID"));
    if (id)
        return bytes_is(dispatch->broker_id, id);
    g_autofree char *end = g_strdup_printf(":%" PRId64, (int64_t)journal_id(listed) % INT32_MAX);
    return bytes_has_suffix(dispatch->broker_id, end);
}

static const json_t *take_listed(ArtemisListing *listing, const Dispatch *dispatch)
{
    for (size_t i = listing->shown; i < json_array_size(listing->delivering); i++) {
        const json_t *listed = json_array_get(listing->delivering, i);
        if (is_same_message(listed, dispatch)) {
            listing->shown = i + 1;
            listing->last_shown = journal_id(listed);
            return listed;
        }
    }
    return NULL;
}

static void copy_origin(Arena *arena, const json_t *listed, Message *message)
{
    static const char *const names[] = {ARTEMIS_ADDRESS, ARTEMIS_QUEUE, ARTEMIS_ROUTING_TYPE,
                                        ARTEMIS_EXPIRY};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        const json_t *value = json_object_get(listed, names[i]);
        Header *header = header_new(arena, bytes_of_string(names[i]));
        if (json_is_string(value)) {
            header->value_case = HEADER__VALUE_TEXT;
            header->text =
                bytes_copy(arena, bytes_of(json_string_value(value), json_string_length(value)));
        } else if (json_is_integer(value)) {
            header->value_case = HEADER__VALUE_INT64;
            header->int64 = json_integer_value(value);
        } else {
            continue;
        }
        header_add(arena, message, header);
    }
}

bool artemis_recover_origin(Artemis *artemis, ArtemisListing *listing, const AmqLink *consumer,
                            const char *queue, Arena *arena, Dispatch *dispatch, Error *err)
{
    if (artemis_names_origin(dispatch->message))
        return true;
    const json_t *listed = take_listed(listing, dispatch);
    if (!listed && listing->messages_until_listing > 0) {
        listing->messages_until_listing--;
    } else if (!listed) {
        if (!list_delivering(artemis, listing, consumer, queue, err))
            return false;
        listed = take_listed(listing, dispatch);
        listing->messages_until_listing =
            listing->delivering ? 0 : MESSAGES_BETWEEN_FAILED_LISTINGS;
    }
    if (listed)
        copy_origin(arena, listed, dispatch->message);
    else if (!dispatch->defect)
        dispatch->defect = arena_printf(arena, "Artemis did not tell its origin: %s",
                                        artemis->refusal ? artemis->refusal : "it was not listed");
    return true;
}

/* -1 when the resource does not exist, or dlo may not ask. */
static bool ask_count(Artemis *artemis, const char *resource, const char *attribute, int64_t *out,
                      Error *err)
{
    json_auto_t *result = NULL;
    if (!ask(artemis, resource, "_AMQ_Attribute", attribute, "[]", &result, err))
        return false;
    const json_t *count = json_array_get(result, 0);
    *out = json_is_integer(count) ? json_integer_value(count) : -1;
    return true;
}

bool artemis_inspect(Artemis *artemis, Destination destination, QueueFacts *facts, Error *err)
{
    g_autofree char *name = g_strdup_printf("%.*s", BYTES_FORMAT(destination.name));
    const char *qualified = strstr(name, "::");
    bool is_address = destination.type == WIRE_TOPIC && !qualified;
    g_autofree char *resource =
        g_strconcat(is_address ? "address." : "queue.", qualified ? qualified + 2 : name, NULL);
    int64_t held = -1;
    int64_t delivering = 0;
    if (!ask_count(artemis, resource, "messageCount", &held, err))
        return false;
    if (artemis->refusal)
        return true;
    facts->exists = held >= 0 ? FACT_YES : FACT_NO;
    if (held < 0 || is_address)
        return true;
    if (!ask_count(artemis, resource, "deliveringCount", &delivering, err) ||
        !ask_count(artemis, resource, "consumerCount", &facts->consumers, err))
        return false;
    facts->depth = MAX(held - delivering, 0);
    return true;
}

static bool ask_attribute(Artemis *artemis, const char *kind, Bytes name, const char *attribute,
                          json_t **out, Error *err)
{
    g_autofree char *resource = g_strdup_printf("%s.%.*s", kind, BYTES_FORMAT(name));
    return ask(artemis, resource, "_AMQ_Attribute", attribute, "[]", out, err);
}

bool artemis_describe_queue(Artemis *artemis, const char *queue, Arena *arena, ArtemisQueue *out,
                            Error *err)
{
    const char *qualified = strstr(queue, "::");
    Bytes name = bytes_of_string(qualified ? qualified + 2 : queue);
    json_auto_t *routing = NULL;
    json_auto_t *filter = NULL;
    if (!ask_attribute(artemis, "queue", name, "routingType", &routing, err) ||
        !ask_attribute(artemis, "queue", name, "filter", &filter, err))
        return false;
    const char *type = json_string_value(json_array_get(routing, 0));
    const char *selector = json_string_value(json_array_get(filter, 0));
    out->is_multicast = g_strcmp0(type, "MULTICAST") == 0;
    out->exists = out->is_multicast || g_strcmp0(type, "ANYCAST") == 0 ? FACT_YES : FACT_NO;
    out->filter = arena_strdup(arena, selector && out->exists == FACT_YES ? selector : "");
    if (artemis->refusal)
        out->exists = FACT_UNKNOWN;
    return true;
}

static bool has_item(const json_t *array, const json_t *item)
{
    for (size_t i = 0; i < json_array_size(array); i++)
        if (json_equal(json_array_get(array, i), item))
            return true;
    return false;
}

/* An exclusive divert takes a message away, and so makes no second copy of it. */
static bool note_divert(Artemis *artemis, const char *name, Arena *arena, Subscribers *out,
                        Error *err)
{
    json_auto_t *exclusive = NULL;
    if (!ask_attribute(artemis, "divert", bytes_of_string(name), "exclusive", &exclusive, err))
        return false;
    if (!json_is_true(json_array_get(exclusive, 0)))
        out->unknown = arena_printf(
            arena, "the divert %s copies its messages (--to ADDRESS::QUEUE avoids that)", name);
    return true;
}

bool artemis_subscribers(Artemis *artemis, Destination address, Arena *arena, Subscribers *out,
                         Error *err)
{
    bool is_multicast = address.type == WIRE_TOPIC;
    json_auto_t *queues = NULL;
    json_auto_t *result = NULL;
    *out = (Subscribers){0};
    if (!ask_attribute(artemis, "address", address.name, "bindingNames", &result, err) ||
        !ask_attribute(artemis, "address", address.name, "allQueueNames", &queues, err))
        return false;
    const json_t *bindings = json_array_get(result, 0);
    if (is_multicast && artemis->refusal)
        out->unknown = "Artemis does not tell dlo who subscribes: that needs `manage` on "
                       "activemq.management";
    for (size_t i = 0; i < json_array_size(bindings); i++) {
        const json_t *binding = json_array_get(bindings, i);
        const char *name = json_is_string(binding) ? json_string_value(binding) : "";
        if (!has_item(json_array_get(queues, 0), binding)) {
            if (!note_divert(artemis, name, arena, out, err))
                return false;
        } else if (is_multicast) {
            ARENA_APPEND(arena, out->named.items, out->named.count, arena_strdup(arena, name));
        }
    }
    return true;
}
