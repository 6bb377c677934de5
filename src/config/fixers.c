/* config/fixers.c: the endpoints that repair messages during a replay. */
#include "config/sections.h"

#include <string.h>

static const Setting settings[] = {
    {SETTING("url", SETTING_HTTP_URL, FixerConfig, url), .required = true,
     .help = "where each letter is posted"},
    {SETTING("timeout", SETTING_DURATION, FixerConfig, timeout_us), .fallback = "10s",
     .least = "1ms", .most = "10m", .help = "how long to wait for each answer"},
    {0},
};

const Section fixers_section = {settings, sizeof(FixerConfig), .shorthand = true};

const FixerConfig *config_fixer(const Config *config, const char *name)
{
    for (size_t i = 0; i < config->fixers.count; i++)
        if (strcmp(config->fixers.items[i].name, name) == 0)
            return &config->fixers.items[i];
    return NULL;
}
