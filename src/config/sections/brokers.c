/* config/sections/brokers.c: the brokers, and what is drained from each. */
#include "config/sections.h"

#include "net/url.h"

#include <string.h>

static const Setting drain_settings[] = {
    {SETTING("from", SETTING_TEXT, DrainConfig, from), .required = true, .unique = true,
     .help = "the dead-letter queue or topic"},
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
    return true;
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
