/* config/sections/brokers.c: the brokers, and what is drained from each. */
#include "config/sections.h"

#include "base/bytes.h"
#include "net/url.h"

#include <string.h>

static const Setting drain_settings[] = {
    {SETTING("from", SETTING_TEXT, DrainConfig, from), .required = true, .unique = true,
     .help = "the dead-letter queue or topic, or a pattern"},
    {SETTING("origin", SETTING_TEXT, DrainConfig, origin),
     .help = "the queue or topic that its letters failed on, whatever their headers say"},
    {0},
};

static bool check_drain(const SectionCheck *check, void *item, Error *err)
{
    const DrainConfig *drain = item;
    if (check->node->kind == NODE_TEXT && strchr(drain->from, ','))
        return section_refuse(check, NULL, err,
                              "write several as [a, b], or a name with a comma as [{from: ...}]");
    return true;
}

static const Section drain_section = {drain_settings, sizeof(DrainConfig), .shorthand = true,
                                      .check = check_drain};

static const Setting settings[] = {
    {SETTING("url", SETTING_TEXT, BrokerConfig, url), .required = true,
     .help = "where the broker is; the scheme tells its kind"},
    {SETTING("management", SETTING_HTTP_URL, BrokerConfig, management),
     .help = "RabbitMQ's management API, which finds queues by pattern and tells their limits; or "
             "Pulsar's admin API, which tells who subscribes"},
    {SETTING("options", SETTING_OPTIONS, BrokerConfig, options),
     .help = "settings for this kind of broker; Kafka's go to librdkafka"},
    {SETTING("drain", SETTING_LIST, BrokerConfig, drains), .section = &drain_section,
     .help = "the dead-letter queues or topics to take letters from"},
    {SETTING("replay_to", SETTING_TEXTS, BrokerConfig, replay_to),
     .help = "the only targets that a replay may have; `*` is any text"},
    {SETTING("strip_headers", SETTING_TEXTS, BrokerConfig, strip_headers),
     .help = "headers that a replay removes, beside the broker's own list"},
    {0},
};

static size_t count_stars(const char *text)
{
    size_t count = 0;
    for (; text && *text; text++)
        count += *text == '*';
    return count;
}

/* In a RabbitMQ drain, `*` makes a pattern and `\*` is a star in a queue's name. */
static bool read_pattern(const SectionCheck *check, const BrokerConfig *broker, DrainConfig *drain,
                         Error *err)
{
    g_autoptr(GString) name = g_string_new(drain->from);
    size_t escaped = g_string_replace(name, "\\*", "*", 0);
    size_t stars = count_stars(name->str);
    drain->from = arena_strdup(check->arena, name->str);
    drain->is_pattern = stars > escaped;
    if (!drain->is_pattern)
        return !broker->management || count_stars(drain->origin) <= stars ||
               section_refuse(check, "drain", err,
                              "an origin has a *, but its `from` is no pattern: name the queue, "
                              "or leave `origin` out");
    if (escaped > 0)
        return section_refuse(check, "drain", err, "a pattern cannot hold \\*");
    if (!broker->management)
        return section_refuse(check, "drain", err,
                              "a pattern needs `management`, to find its queues; write \\* for a "
                              "star in a queue's name");
    return count_stars(drain->origin) <= stars ||
           section_refuse(check, "drain", err, "an origin has more * than its pattern");
}

static bool check_management(const SectionCheck *check, BrokerConfig *broker, const char *scheme,
                             Error *err)
{
    if (!g_str_has_prefix(scheme, "amqp"))
        return !broker->management || g_str_has_prefix(scheme, "pulsar") ||
               section_refuse(check, "management", err,
                              "only RabbitMQ and Pulsar have this setting");
    for (size_t i = 0; i < broker->drains.count; i++)
        if (!read_pattern(check, broker, &broker->drains.items[i], err))
            return false;
    return true;
}

static bool check_broker(const SectionCheck *check, void *item, Error *err)
{
    BrokerConfig *broker = item;
    broker->place = check->node->place;
    broker->dialects = check->config->dialects;
    g_autofree char *scheme = scheme_of(broker->url);
    if (!scheme || !g_str_has_prefix(broker->url + strlen(scheme), "://"))
        return section_refuse(check, "url", err,
                              "expected a URL, such as amqp://host:5672 or kafka://host:9092");
    const ConfigNode *targets = config_node_child(check->node, "replay_to");
    if (targets && targets->kind == NODE_LIST && targets->count == 0)
        return section_refuse(check, "replay_to", err,
                              "name at least one target, or remove the key to allow any");
    return check_management(check, broker, scheme, err);
}

const Section brokers_section = {settings, sizeof(BrokerConfig), .shorthand = true,
                                 .check = check_broker};

const BrokerConfig *config_broker(const Config *config, const char *name)
{
    for (size_t i = 0; i < config->brokers.count; i++)
        if (strcmp(config->brokers.items[i].name, name) == 0)
            return &config->brokers.items[i];
    return NULL;
}

/* What each `*` of a pattern matched in `name`. All but the last match as little as they can. */
static GPtrArray *match_stars(const char *pattern, const char *name)
{
    g_auto(GStrv) pieces = g_strsplit(pattern, "*", -1);
    GPtrArray *matched = g_ptr_array_new_with_free_func(g_free);
    const char *rest = name + strlen(pieces[0]);
    for (char **piece = pieces + 1; *piece; piece++) {
        const char *end = piece[1] ? strstr(rest, *piece) : rest + strlen(rest) - strlen(*piece);
        g_ptr_array_add(matched, g_strndup(rest, (size_t)(end - rest)));
        rest = end + strlen(*piece);
    }
    return matched;
}

/* NULL when there is none, or nothing is left of it. */
static const char *fill_origin(Arena *arena, const DrainConfig *pattern, const char *name)
{
    g_autoptr(GPtrArray) matched = match_stars(pattern->from, name);
    g_autoptr(GString) origin = g_string_new(NULL);
    size_t used = 0;
    for (const char *at = pattern->origin; at && *at; at++) {
        if (*at == '*')
            g_string_append(origin, matched->pdata[used++]);
        else
            g_string_append_c(origin, *at);
    }
    return origin->len > 0 ? arena_strdup(arena, origin->str) : NULL;
}

const DrainConfig *config_drain(Arena *arena, const BrokerConfig *broker, const char *name)
{
    const DrainConfig *pattern = NULL;
    for (size_t i = 0; i < broker->drains.count; i++) {
        const DrainConfig *drain = &broker->drains.items[i];
        if (g_str_equal(drain->from, name))
            return drain;
        if (!pattern && drain->is_pattern && bytes_match(bytes_of_string(name), drain->from))
            pattern = drain;
    }
    if (!pattern)
        return NULL;
    DrainConfig *found = ARENA_NEW(arena, DrainConfig, 1);
    *found = (DrainConfig){.from = arena_strdup(arena, name),
                           .origin = fill_origin(arena, pattern, name),
                           .origin_is_guess = pattern->origin && strchr(pattern->origin, '*'),
                           .pattern = pattern->from};
    return found;
}
