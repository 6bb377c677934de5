/* broker/dialects/envelope.c: builds a message from the parts that an envelope keeps. */
#include "broker/dialects/envelope.h"

#include "base/clock.h"
#include "broker/dialects/dotnet.h"

typedef struct {
    Arena *arena;
    bool is_dotnet;
    Header **items;
    size_t count;
} HeaderList;

static void add_members(HeaderList *list, JsonValue container, uint32_t depth)
{
    for (JsonMember member = {0}; json_next_member(container, &member);) {
        Bytes name = member.name.len > 0 ? json_text(list->arena, member.name) : BYTES("");
        if (list->is_dotnet && bytes_is(name, "$type"))
            continue;
        TypedJson value =
            list->is_dotnet ? dotnet_unwrap(member.value) : (TypedJson){.json = member.value};
        bool nests = json_has_members(value.json) && depth < HEADER_DEPTH_MAX;
        Header *header =
            nests ? header_new(list->arena, name) : dotnet_header(list->arena, name, value);
        header->depth = depth;
        ARENA_APPEND(list->arena, list->items, list->count, header);
        if (nests) {
            header->value_case = HEADER__VALUE_CONTAINER;
            header->container =
                *value.json.data == '[' ? CONTAINER__CONTAINER_ARRAY : CONTAINER__CONTAINER_TABLE;
            add_members(list, value.json, depth + 1);
        }
    }
}

void envelope_set_headers(Arena *arena, Message *message, JsonValue object, bool is_dotnet)
{
    HeaderList list = {.arena = arena, .is_dotnet = is_dotnet};
    add_members(&list, object, 0);
    message->headers = list.items;
    message->n_headers = list.count;
}

/* False when the envelope has none. */
static bool read_headers(const Picker *picker, Picks picks, Message *message)
{
    for (size_t i = 0; i < picks.count; i++) {
        const Pick *pick = &picks.items[i];
        Bytes text;
        JsonValue object;
        if (pick_read(picker, pick, &text) && json_scan(text, &object) && *object.data == '{') {
            envelope_set_headers(picker->arena, message, object, pick->encoding == ENCODING_DOTNET);
            return true;
        }
    }
    return false;
}

static void read_texts(const Picker *picker, const Envelope *envelope, Message *message,
                       RabbitmqProperties *rabbitmq)
{
    const struct {
        Picks picks;
        Bytes *field;
    } texts[] = {
        {envelope->id, &message->id},
        {envelope->correlation_id, &message->correlation_id},
        {envelope->content_type, &message->content_type},
        {envelope->content_encoding, &message->content_encoding},
        {envelope->reply_to, &message->reply_to},
        {envelope->type, &message->type},
        {envelope->app_id, &rabbitmq->app_id},
        {envelope->user_id, &rabbitmq->user_id},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        if (picks_hold(picker, texts[i].picks))
            *texts[i].field = picks_text(picker, texts[i].picks);
}

/* An envelope writes 0 for a number that the message did not have. */
static void read_numbers(const Picker *picker, const Envelope *envelope, Message *message,
                         RabbitmqProperties *rabbitmq)
{
    int64_t number = 0;
    if (picks_number(picker, envelope->priority, UINT8_MAX, &number) && number > 0) {
        message->priority_value_case = MESSAGE__PRIORITY_VALUE_PRIORITY;
        message->priority = (uint32_t)number;
    }
    if (picks_number(picker, envelope->delivery_mode, UINT8_MAX, &number) && number > 0) {
        rabbitmq->delivery_mode_value_case = RABBITMQ_PROPERTIES__DELIVERY_MODE_VALUE_DELIVERY_MODE;
        rabbitmq->delivery_mode = (uint32_t)number;
    }
    Timestamp *time = picks_time(picker, envelope->time);
    if (time && time->seconds > 0) {
        message->time = time;
        rabbitmq->timestamp_value_case = RABBITMQ_PROPERTIES__TIMESTAMP_VALUE_TIMESTAMP;
        rabbitmq->timestamp = (uint64_t)time->seconds;
    }
}

/* The envelope's properties are its own. Only the way in which its broker carried it stays. */
static Message *message_inside(Arena *arena, const Message *outer, Bytes body)
{
    Message *message = PROTO_NEW(arena, message);
    message_set_body(message, body);
    message->headers = outer->headers;
    message->n_headers = outer->n_headers;
    message->key_value_case = outer->key_value_case;
    message->key = outer->key;
    message->kafka = outer->kafka;
    message->pulsar = outer->pulsar;
    if (outer->rabbitmq) {
        message->rabbitmq = PROTO_NEW(arena, rabbitmq_properties);
        message->rabbitmq->delivery_mode_value_case = outer->rabbitmq->delivery_mode_value_case;
        message->rabbitmq->delivery_mode = outer->rabbitmq->delivery_mode;
    }
    return message;
}

Message *envelope_open(const Picker *picker)
{
    Arena *arena = picker->arena;
    const Envelope *envelope = &picker->dialect->unwrap;
    const Message *outer = picker->letter->message;
    Message *message = arena_copy(arena, outer, sizeof *outer);
    if (picks_hold(picker, envelope->body))
        message = message_inside(arena, outer, picks_text(picker, envelope->body));
    else if (envelope->body.count > 0)
        return message;

    if (picks_hold(picker, envelope->key)) {
        message_set_key(message, picks_text(picker, envelope->key));
        if (message->key.len == 0)
            message->key_value_case = MESSAGE__KEY_VALUE__NOT_SET;
    }
    /* An envelope around the body has only headers of its own. */
    if (envelope->headers.count > 0 && !read_headers(picker, envelope->headers, message) &&
        envelope->body.count > 0)
        message->n_headers = 0;
    RabbitmqProperties unused = RABBITMQ_PROPERTIES__INIT;
    if (message->rabbitmq)
        message->rabbitmq = arena_copy(arena, message->rabbitmq, sizeof unused);
    RabbitmqProperties *rabbitmq = message->rabbitmq ? message->rabbitmq : &unused;
    read_texts(picker, envelope, message, rabbitmq);
    read_numbers(picker, envelope, message, rabbitmq);
    return message;
}
