/* search/explain/gather.c: takes a letter apart into facts, as the terms of a query would see them.
 */
#include "access/masks/secrets.h"
#include "base/number.h"
#include "letter/header.h"
#include "search/explain/facts.h"

#include <string.h>

enum {
    ARRAY_ITEMS_MAX = 10,
    DEPTH_MAX = 12,
    /* A shorter text may equal the failure's by chance. */
    ECHO_BYTES_MIN = 3
};

typedef struct {
    Facts *facts;
    const Failure *failure;
    Arena *scratch;
    GString *name; /* Of the field that is being read. */
    bool is_masked;
} Gathering;

static bool echoes_failure(const Failure *failure, Bytes text)
{
    return text.len >= ECHO_BYTES_MIN &&
           (bytes_equal(text, failure->type) || bytes_equal(text, failure->text) ||
            bytes_equal(text, failure->code));
}

/* NULL when it has no room, or no query could name it. */
static Topic *current_topic(Gathering *gathering, TopicKind kind, const Topic *parent)
{
    const GString *name = gathering->name;
    if (name->len > FACT_BYTES_MAX || !g_utf8_validate_len(name->str, name->len, NULL))
        return NULL;
    return facts_topic(gathering->facts, kind, name->str, parent);
}

static bool is_plain_integer(Bytes text)
{
    for (size_t i = 0; i < text.len; i++)
        if (!g_ascii_isdigit(text.data[i]))
            return false;
    return text.len < 20;
}

static void add_value(Gathering *gathering, Topic *topic, JsonType type, Bytes text)
{
    ExactNumber number;
    if (type == JSON_TYPE_NUMBER && !is_plain_integer(text) && text.len <= FACT_BYTES_MAX &&
        number_parse(text, &number) && !number.extreme)
        text = bytes_of_string(number_format(gathering->scratch, &number));
    /* Masked values only look alike, and a query for one is refused. */
    bool is_hidden = gathering->is_masked && bytes_is(text, MASKED);
    facts_add(gathering->facts, topic, type, is_hidden ? NULL : &text);
    if (topic->kind == TOPIC_HEADER || topic->kind == TOPIC_LABEL)
        topic->echo_count += echoes_failure(gathering->failure, text);
}

/* Goes one step further down. `name` is NULL in an array. */
static void append_step(GString *pointer, const Bytes *name, size_t index)
{
    g_string_append_c(pointer, '/');
    if (!name)
        g_string_append_c(pointer, (char)('0' + index));
    for (size_t i = 0; name && i < MIN(name->len, FACT_BYTES_MAX); i++) {
        char byte = (char)name->data[i];
        if (byte == '~' || byte == '/')
            g_string_append(pointer, byte == '~' ? "~0" : "~1");
        else
            g_string_append_c(pointer, byte);
    }
}
G_STATIC_ASSERT(ARRAY_ITEMS_MAX <= 10);

static void add_json(Gathering *gathering, Topic *topic, JsonValue value)
{
    JsonType type = json_type_of(value);
    JsonMember first = {0};
    /* Of repeated names, the last counts. */
    facts_retract(gathering->facts, topic);
    if (topic->kind == TOPIC_HEADER && (type == JSON_TYPE_NULL || json_has_members(value)))
        facts_add(gathering->facts, topic, type, NULL);
    else if (!json_has_members(value))
        add_value(gathering, topic, type, json_text(gathering->scratch, value));
    else if (value.len > FACT_BYTES_MAX || json_next_member(value, &first))
        facts_add(gathering->facts, topic, type, NULL);
    else
        add_value(gathering, topic, type, type == JSON_TYPE_ARRAY ? BYTES("[]") : BYTES("{}"));
}

static void add_members(Gathering *gathering, TopicKind kind, const Topic *parent,
                        JsonValue container, int depth)
{
    size_t length = gathering->name->len;
    bool is_array = json_type_of(container) == JSON_TYPE_ARRAY;
    JsonMember member = {0};
    gathering->facts->side_work_bytes += container.len;
    for (size_t i = 0; (!is_array || i < ARRAY_ITEMS_MAX) && json_next_member(container, &member);
         i++) {
        Bytes name = is_array ? BYTES("") : json_text(gathering->scratch, member.name);
        append_step(gathering->name, is_array ? NULL : &name, i);
        Topic *topic = current_topic(gathering, kind, parent);
        if (topic)
            add_json(gathering, topic, member.value);
        if (topic && json_has_members(member.value) && depth < DEPTH_MAX)
            add_members(gathering, kind, topic, member.value, depth + 1);
        g_string_truncate(gathering->name, length);
    }
}

static void add_header_value(Gathering *gathering, Topic *topic, const Header *header)
{
    bool is_container = header->value_case == HEADER__VALUE_CONTAINER;
    if (is_container || header->value_case == HEADER__VALUE__NOT_SET)
        facts_add(gathering->facts, topic, is_container ? JSON_TYPE_OBJECT : JSON_TYPE_NULL, NULL);
    else
        add_value(gathering, topic, header_is_number(header) ? JSON_TYPE_NUMBER : JSON_TYPE_STRING,
                  header_to_text(gathering->scratch, header));
}

static void add_header(Gathering *gathering, const Message *message, size_t index,
                       const Topic *parent)
{
    const Header *header = message->headers[index];
    Topic *topic = current_topic(gathering, TOPIC_HEADER, parent);
    if (!topic)
        return;
    Bytes text = header_bytes(header);
    JsonValue json;
    bool is_json = (bytes_has_prefix(text, "{") || bytes_has_prefix(text, "[")) &&
                   json_scan(text, &json) && json_has_members(json);
    bool is_array = header->value_case == HEADER__VALUE_CONTAINER &&
                    header->container == CONTAINER__CONTAINER_ARRAY;
    if (is_json)
        facts_add(gathering->facts, topic, JSON_TYPE_OBJECT, NULL);
    else
        add_header_value(gathering, topic, header);
    /* No pointer leads into a header whose own name looks as if it had one. */
    if (!parent && bytes_contain(header->name, BYTES("./")))
        return;
    g_string_append(gathering->name, parent ? "" : ".");
    size_t length = gathering->name->len;
    if (is_json)
        add_members(gathering, TOPIC_HEADER, topic, json, (int)header->depth + 1);
    size_t end = header->depth < DEPTH_MAX ? header_skip(message, index) : 0;
    for (size_t i = index + 1, place = 0; i < end && (!is_array || place < ARRAY_ITEMS_MAX);
         i = header_skip(message, i), place++) {
        const Header *member = message->headers[i];
        /* Any item of a header that is an array matches the header's own name. */
        if (is_array && !parent && member->value_case != HEADER__VALUE_CONTAINER) {
            add_header_value(gathering, topic, member);
            continue;
        }
        append_step(gathering->name, is_array ? NULL : &member->name, place);
        add_header(gathering, message, i, topic);
        g_string_truncate(gathering->name, length);
    }
}

static void begin_name(Gathering *gathering, const char *prefix, Bytes name)
{
    g_string_assign(gathering->name, prefix);
    if (name.len > 0)
        g_string_append_len(gathering->name, (const char *)name.data,
                            (gssize)MIN(name.len, FACT_BYTES_MAX));
}

static Topic *add_text(Gathering *gathering, TopicKind kind, const char *prefix, const char *name,
                       Bytes text)
{
    begin_name(gathering, prefix, bytes_of_string(name));
    Topic *topic = current_topic(gathering, kind, NULL);
    if (topic)
        add_value(gathering, topic, JSON_TYPE_STRING, text);
    return topic;
}

static void add_origin(Gathering *gathering, const Origin *origin)
{
    add_text(gathering, TOPIC_QUEUE, "", "queue", bytes_of_string(origin->queue));
    if (origin->consumer.len > 0)
        add_text(gathering, TOPIC_CONSUMER, "", "consumer", origin->consumer);
    if (origin->partition_value_case == ORIGIN__PARTITION_VALUE_PARTITION)
        add_text(gathering, TOPIC_PARTITION, "", "partition",
                 bytes_of_string(arena_printf(gathering->scratch, "%d", origin->partition)));
}

static void add_keys(Gathering *gathering, const BusinessKeys *keys, BodyView *view)
{
    for (size_t i = 0; keys && i < keys->count; i++) {
        const BusinessKey *key = &keys->items[i];
        Bytes value;
        Topic *topic = field_find(gathering->scratch, &key->field, view, &value) == TRUTH_YES
                           ? add_text(gathering, TOPIC_KEY, "key.", key->name, value)
                           : NULL;
        if (topic)
            topic->place = key->field.text;
    }
}

static void add_body(Gathering *gathering, BodyView *view)
{
    Facts *facts = gathering->facts;
    const DecodedBody *body = body_view_decode(view);
    facts->side_work_bytes += body->content.len;
    if (body->problem) {
        letter_set_add(&facts->undecoded, facts->letter_count - 1);
        add_text(gathering, TOPIC_UNDECODED, "", "body", BYTES("undecoded"));
    } else if (body->fields.len > 0 && json_has_members(body->fields)) {
        begin_name(gathering, "body.", BYTES(""));
        add_members(gathering, TOPIC_BODY, NULL, body->fields, 1);
    }
}

bool facts_add_letter(Facts *facts, Side side, const BusinessKeys *keys, BodyView *view)
{
    const Letter *letter = view->letter;
    const Message *message = letter->message;
    if (!facts_begin_letter(facts, side, letter))
        return false;
    g_autoptr(Arena) scratch = arena_new();
    g_autoptr(GString) name = g_string_new(NULL);
    Gathering gathering = {facts, letter->failure, scratch, name,
                           letter->masking != MASKING__MASKING_UNSPECIFIED};
    add_origin(&gathering, letter->origin);
    for (size_t i = 0; i < letter->n_labels; i++)
        add_text(&gathering, TOPIC_LABEL, "label.", letter->labels[i]->key,
                 bytes_of_string(letter->labels[i]->value));
    for (size_t i = 0; message && i < message->n_headers; i = header_skip(message, i)) {
        begin_name(&gathering, "header.", message->headers[i]->name);
        add_header(&gathering, message, i, NULL);
    }
    add_body(&gathering, view);
    add_keys(&gathering, keys, view);
    return true;
}
