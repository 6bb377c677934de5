/* config/sections/redirects.c: standing targets for replays. */
#include "config/sections.h"

#include <string.h>

enum {
    QUEUE_BYTES_MAX = 255
};

static const Setting settings[] = {
    {SETTING("match", SETTING_TEXT, RedirectConfig, match), .required = true,
     .help = "a query for the letters that it applies to"},
    {SETTING("to", SETTING_TEXT, RedirectConfig, to), .required = true,
     .help = "the queue or topic to send them to"},
    {SETTING("broker", SETTING_TEXT, RedirectConfig, broker),
     .help = "the broker to send them to, in place of their own"},
    {0},
};

static bool check_redirect(const SectionCheck *check, void *item, Error *err)
{
    RedirectConfig *redirect = item;
    if (!arrival_query_parse(check->arena, redirect->match, &check->config->keys, &redirect->query,
                             err))
        return section_blame(check, "match", err);
    if (redirect->query->term_count == 0)
        return section_refuse(check, "match", err, "name the letters; \"queue:*\" is all of them");
    if (!*redirect->to || strlen(redirect->to) > QUEUE_BYTES_MAX)
        return section_refuse(check, "to", err, "give a name of 1 to 255 bytes");
    if (redirect->broker && !config_broker(check->config, redirect->broker))
        return section_refuse(check, "broker", err, "no broker has that name");
    return true;
}

const Section redirects_section = {settings, sizeof(RedirectConfig), .check = check_redirect};
