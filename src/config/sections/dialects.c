/* config/sections/dialects.c: the keys of a dialect's description, and the mistakes that are
 * refused. */
#include "base/text/nearest.h"
#include "config/sections.h"

#include <string.h>

#define HEADER_PREFIX "header."
#define PHP_PREFIX "php./"
#define PICKS(key, Type, field) SETTING(key, SETTING_LIST, Type, field), .section = &pick_section

static const Section pick_section;

static const struct {
    const char *name;
    PickPlace place;
    size_t property_offset;
} places[] = {
    {"body", PLACE_RAW_BODY, 0},
    {"dead_letter_queue", PLACE_DEAD_LETTER_QUEUE, 0},
    {"delivery.exchange", PLACE_DELIVERY_EXCHANGE, 0},
    {"delivery.routing_key", PLACE_DELIVERY_KEY, 0},
    {"property.id", PLACE_PROPERTY, offsetof(Message, id)},
    {"property.correlation_id", PLACE_PROPERTY, offsetof(Message, correlation_id)},
    {"property.content_type", PLACE_PROPERTY, offsetof(Message, content_type)},
    {"property.content_encoding", PLACE_PROPERTY, offsetof(Message, content_encoding)},
    {"property.reply_to", PLACE_PROPERTY, offsetof(Message, reply_to)},
    {"property.type", PLACE_PROPERTY, offsetof(Message, type)},
};

static bool parse_php_pointer(Arena *arena, const char *place, JsonPointer *out, Error *err)
{
    return json_pointer_parse(arena, bytes_of_string(strchr(place, '/')), out, err);
}

static bool parse_place(const SectionCheck *check, Pick *pick, Error *err)
{
    Arena *arena = check->arena;
    const char *names[G_N_ELEMENTS(places) + 1] = {0};
    for (size_t i = 0; i < G_N_ELEMENTS(places); i++) {
        names[i] = places[i].name;
        if (g_str_equal(pick->from, places[i].name)) {
            pick->place = places[i].place;
            pick->property_offset = places[i].property_offset;
            return true;
        }
    }
    if (g_str_has_prefix(pick->from, PHP_PREFIX)) {
        pick->place = PLACE_PHP_BODY;
        return parse_php_pointer(arena, pick->from, &pick->field.pointer, err);
    }
    if (field_prefix_size(pick->from) == 0) {
        const char *nearest = nearest_name(pick->from, names);
        return nearest
                   ? error_set(err, ERROR_INVALID, "unknown place; did you mean \"%s\"?", nearest)
                   : error_set(err, ERROR_INVALID,
                               "write header.NAME, header.NAME./pointer, body./pointer, body, "
                               "property.NAME, dead_letter_queue, delivery.exchange or "
                               "delivery.routing_key");
    }
    pick->place = PLACE_FIELD;
    if (!field_parse_definition(arena, pick->from, &check->config->keys, &pick->field, err))
        return false;
    return pick->field.kind != FIELD_LABEL ||
           error_set(err, ERROR_INVALID, "a drained message has no labels");
}

static bool check_pick(const SectionCheck *check, void *item, Error *err)
{
    Pick *pick = item;
    const char *kept = pick->match ? strstr(pick->match, "{}") : NULL;
    if (!pick->from == !pick->value)
        return section_refuse(check, NULL, err, "give either `from` or `value`");
    if (kept && strstr(kept + 1, "{}"))
        return section_refuse(check, "match", err, "a pattern keeps one part: write {} once");
    return !pick->from || parse_place(check, pick, err) || section_blame(check, "from", err);
}

/* In the order of PickEncoding. */
static const char *const encodings[] = {"address", "base64", "big_endian", "lines", "dotnet", NULL};

static const Setting pick_settings[] = {
    {SETTING("from", SETTING_TEXT, Pick, from)},
    {SETTING("value", SETTING_TEXT, Pick, value)},
    {SETTING("match", SETTING_TEXT, Pick, match)},
    {SETTING("as", SETTING_CHOICE, Pick, encoding), .choices = encodings},
    {PICKS("when", Pick, when)},
    {PICKS("unless", Pick, unless)},
    {SETTING("empty", SETTING_BOOL, Pick, empty)},
    {SETTING("oldest", SETTING_BOOL, Pick, oldest)},
    {SETTING("if_exists", SETTING_BOOL, Pick, if_exists)},
    {0},
};

static const Section pick_section = {pick_settings, sizeof(Pick), .shorthand = true,
                                     .lone_map = true, .check = check_pick};

/* From REASON_REJECTED on. */
static const char *const reasons[] = {"rejected",      "expired", "overflow", "delivery_limit",
                                      "undeliverable", "manual",  "error",    NULL};

Reason dialect_parse_reason(Bytes word)
{
    for (size_t i = 0; reasons[i]; i++)
        if (bytes_is(word, reasons[i]))
            return (Reason)(REASON__REASON_REJECTED + i);
    return REASON__REASON_UNSPECIFIED;
}

/* A lone word is the reason itself, and no place to read it from. */
static bool check_reason(const SectionCheck *check, void *item, Error *err)
{
    Pick *pick = item;
    if (check->node->kind == NODE_TEXT && field_prefix_size(pick->from) == 0)
        pick->value = g_steal_pointer(&pick->from);
    if (pick->value && !g_strv_contains(reasons, pick->value))
        return section_refuse(check, "value", err,
                              arena_printf(check->arena, "unknown reason; %s",
                                           nearest_advice(check->arena, pick->value, reasons)));
    return check_pick(check, item, err);
}

static const Section reason_section = {pick_settings, sizeof(Pick), .shorthand = true,
                                       .lone_map = true, .check = check_reason};

/* A plan names these to the operator, with a repair. */
static bool check_field(const SectionCheck *check, void *item, Error *err)
{
    return check_pick(check, item, err) &&
           (((Pick *)item)->place == PLACE_FIELD ||
            section_refuse(check, "from", err, "write header.NAME or body./json/pointer"));
}

static const Section field_section = {pick_settings, sizeof(Pick), .shorthand = true,
                                      .lone_map = true, .check = check_field};

static bool check_path(const SectionCheck *check, void *item, Error *err)
{
    HeaderPath *path = item;
    Field field;
    if (g_str_has_prefix(path->text, "body./"))
        return section_refuse(check, "field", err,
                              "a replay changes no body unasked: name this under `counters`");
    if (check->node->kind == NODE_TEXT && strchr(path->text, ','))
        return section_refuse(check, NULL, err,
                              "write several as [a, b], or a name with a comma as {field: ...}");
    path->is_in_php_body = g_str_has_prefix(path->text, PHP_PREFIX);
    if (path->is_in_php_body)
        return parse_php_pointer(check->arena, path->text, &path->pointer, err) ||
               section_blame(check, "field", err);
    const char *text = g_str_has_prefix(path->text, HEADER_PREFIX)
                           ? path->text
                           : arena_printf(check->arena, HEADER_PREFIX "%s", path->text);
    if (!field_parse_definition(check->arena, text, NULL, &field, err))
        return section_blame(check, "field", err);
    path->name = bytes_to_text(check->arena, field.header);
    path->pointer = field.pointer;
    return true;
}

static bool check_reset_path(const SectionCheck *check, void *item, Error *err)
{
    return check_path(check, item, err) &&
           (!((HeaderPath *)item)->is_in_php_body ||
            section_refuse(check, "field", err,
                           "a PHP value cannot be reset: name it under `strip`"));
}

static const Setting strip_settings[] = {
    {SETTING("field", SETTING_TEXT, HeaderPath, text), .required = true, .help = "the header"},
    {0},
};

static const Setting reset_settings[] = {
    {SETTING("field", SETTING_TEXT, HeaderPath, text), .required = true, .help = "the header"},
    {SETTING("to", SETTING_COUNT, HeaderPath, to), .fallback = "0", .most = "127"},
    {0},
};

static const Section strip_section = {strip_settings, sizeof(HeaderPath), .shorthand = true,
                                      .lone_map = true, .check = check_path};
static const Section reset_section = {reset_settings, sizeof(HeaderPath), .shorthand = true,
                                      .lone_map = true, .check = check_reset_path};

static const Setting envelope_settings[] = {
    {PICKS("body", Envelope, body)},
    {PICKS("key", Envelope, key)},
    {PICKS("headers", Envelope, headers)},
    {PICKS("id", Envelope, id)},
    {PICKS("correlation_id", Envelope, correlation_id)},
    {PICKS("content_type", Envelope, content_type)},
    {PICKS("content_encoding", Envelope, content_encoding)},
    {PICKS("reply_to", Envelope, reply_to)},
    {PICKS("type", Envelope, type)},
    {PICKS("app_id", Envelope, app_id)},
    {PICKS("user_id", Envelope, user_id)},
    {PICKS("priority", Envelope, priority)},
    {PICKS("delivery_mode", Envelope, delivery_mode)},
    {PICKS("time", Envelope, time)},
    {0},
};

static const Section envelope_section = {envelope_settings, sizeof(Envelope), .shorthand = true};

/* In the order of BrokerKind. */
static const char *const brokers[] = {"rabbitmq", "kafka", "activemq", "pulsar", NULL};

static const Setting settings[] = {
    {PICKS("when", Dialect, when)},
    {PICKS("unless", Dialect, unless)},
    {SETTING("brokers", SETTING_CHOICES, Dialect, brokers), .choices = brokers,
     .fallback = "rabbitmq, kafka, activemq, pulsar"},
    {SETTING("parks_in", SETTING_TEXTS, Dialect, parks_in)},
    {SETTING("prepends", SETTING_TEXT, Dialect, prepends)},
    {PICKS("origin", Dialect, origin)},
    {SETTING("never_origin", SETTING_TEXTS, Dialect, never_origin)},
    {PICKS("exchange", Dialect, exchange)},
    {PICKS("routing_key", Dialect, routing_key)},
    {PICKS("partition", Dialect, partition)},
    {PICKS("offset", Dialect, offset)},
    {PICKS("consumer", Dialect, consumer)},
    {SETTING("reason", SETTING_LIST, Dialect, reason), .section = &reason_section},
    {PICKS("type", Dialect, type)},
    {PICKS("text", Dialect, text)},
    {PICKS("trace", Dialect, trace)},
    {PICKS("code", Dialect, code)},
    {PICKS("time", Dialect, time)},
    {PICKS("attempts", Dialect, attempts)},
    {PICKS("next_attempt", Dialect, next_attempt)},
    {PICKS("retries", Dialect, retries)},
    {SETTING("keeps_timestamp", SETTING_BOOL, Dialect, keeps_timestamp)},
    {SETTING("strip", SETTING_LIST, Dialect, strip), .section = &strip_section},
    {SETTING("strip_always", SETTING_LIST, Dialect, strip_always), .section = &strip_section},
    {SETTING("reset", SETTING_LIST, Dialect, reset), .section = &reset_section},
    {PICKS("signature", Dialect, signature)},
    {SETTING("unwrap", SETTING_SECTION, Dialect, unwrap), .section = &envelope_section},
    {SETTING("deadline", SETTING_LIST, Dialect, deadline), .section = &field_section},
    {SETTING("counters", SETTING_LIST, Dialect, counters), .section = &field_section},
    {SETTING("pointer", SETTING_BOOL, Dialect, pointer)},
    {0},
};

static bool check_dialect(const SectionCheck *check, void *item, Error *err)
{
    Dialect *dialect = item;
    static const char *const need_no_when[] = {"brokers", "strip_always", NULL};
    bool needs_when = dialect->strip_always.count == 0;
    for (size_t i = 0; i < check->node->count; i++)
        needs_when |= !g_strv_contains(need_no_when, check->node->children[i]->key);
    if (needs_when && dialect->when.count == 0)
        return section_refuse(check, NULL, err,
                              "`when` is missing: what marks a message of this dialect, such as "
                              "header.error");
    if (dialect->prepends && g_str_has_prefix(dialect->prepends, HEADER_PREFIX))
        dialect->prepends += strlen(HEADER_PREFIX);
    return true;
}

const Section dialects_section = {settings, sizeof(Dialect), .has_own_page = true,
                                  .check = check_dialect};

bool config_dialects_parse(Arena *arena, const char *name, Bytes text, DialectList *out, Error *err)
{
    return config_dialects_parse_with(arena, name, text, NULL, out, err);
}

bool config_dialects_parse_with(Arena *arena, const char *name, Bytes text,
                                const Decoders *decoders, DialectList *out, Error *err)
{
    static const Setting only_dialects[] = {
        {SETTING("dialects", SETTING_NAMED, Config, dialects), .section = &dialects_section},
        {0},
    };
    ConfigNode *root = NULL;
    Config config = {.keys.decoders = decoders};
    if (!config_node_parse(arena, name, text, &root, err))
        return false;
    ConfigNode *dialects = config_node_child(root, "dialects");
    ConfigNode alone = {NODE_MAP, .place = name, .children = &dialects, .count = dialects ? 1 : 0};
    if (!config_bind_literally(arena, &(Section){only_dialects, .size = sizeof config}, &alone,
                               &config, err))
        return false;
    *out = config.dialects;
    return true;
}
