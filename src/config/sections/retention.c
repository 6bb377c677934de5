/* config/sections/retention.c: how long handled letters are kept. */
#include "base/clock.h"
#include "config/sections.h"

#include <string.h>

static const Setting settings[] = {
    {SETTING("match", SETTING_TEXT, RetentionConfig, match), .required = true,
     .help = "a query for the letters that it applies to"},
    {SETTING("after", SETTING_DURATION, RetentionConfig, after_us), .required = true,
     .most = "36500d", .help = "how long after it was handled a letter is deleted"},
    {0},
};

static bool parse_match(const SectionCheck *check, RetentionConfig *entry, Error *err)
{
    Query *query = NULL;
    if (!query_parse(check->arena, entry->match, &check->config->keys, clock_now_us(), &query, err))
        return false;
    if (query->term_count == 0)
        return error_set(err, ERROR_INVALID, "name the letters; \"queue:*\" is all of them");
    for (const Term *term = query->terms; term != query_terms_end(query); term++)
        if (term_is_time(term))
            return error_set(err, ERROR_INVALID, "%.100s cannot be used here: `after` says when",
                             term->text);
    /* `match: telemetry` would delete other queues' letters whose errors have that word. */
    for (const Term *term = query->terms; term != query_terms_end(query); term++)
        if (term->kind == TERM_TEXT && !strchr(term->text, '"'))
            return error_set(err, ERROR_INVALID,
                             "%.100s is looked for in the error's text: write queue:NAME for a "
                             "queue, or put the word in double quotes",
                             term->text);
    entry->query = query;
    return query_refuse_plan(query, "here", err);
}

static bool check_entry(const SectionCheck *check, void *item, Error *err)
{
    /* Other tools write months so, and a letter that is deleted too early is gone. */
    const ConfigNode *after = config_node_child(check->node, "after");
    if (after && after->text && g_regex_match_simple("^[0-9. ]+M *$", after->text, 0, 0))
        return section_refuse(check, "after", err,
                              "M could mean minutes or months: write 30m for minutes, or 30d for "
                              "a month");
    return parse_match(check, item, err) || section_blame(check, "match", err);
}

const Section retention_section = {settings, sizeof(RetentionConfig), .check = check_entry};
