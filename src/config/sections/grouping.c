/* config/sections/grouping.c: the fields that also tell causes apart. */
#include "config/sections.h"

static const Setting settings[] = {
    {SETTING("match", SETTING_TEXT, GroupingRule, match),
     .help = "a query for the letters that it applies to; all if not set"},
    {SETTING("by", SETTING_TEXTS, GroupingRule, by), .required = true,
     .help = "the fields, such as `header.task`"},
    {0},
};

static bool parse_match(const SectionCheck *check, GroupingRule *rule, Error *err)
{
    if (!arrival_query_parse(check->arena, rule->match ? rule->match : "", &check->config->keys,
                             &rule->query, err))
        return false;
    for (size_t i = 0; i < rule->query->term_count; i++) {
        const Term *term = &rule->query->terms[i];
        if (term->kind == TERM_CAUSE || term->kind == TERM_REPLAYS || term->kind == TERM_IS)
            return error_set(err, ERROR_INVALID,
                             "%.100s cannot be used here: a letter gets its cause first",
                             term->text);
    }
    return true;
}

static bool check_rule(const SectionCheck *check, void *item, Error *err)
{
    GroupingRule *rule = item;
    if (!parse_match(check, rule, err))
        return section_blame(check, "match", err);
    if (rule->by.count == 0)
        return section_refuse(check, "by", err, "name at least one field");
    rule->fields = ARENA_NEW(check->arena, Field, rule->by.count);
    for (size_t i = 0; i < rule->by.count; i++)
        if (!field_parse(check->arena, rule->by.items[i], &check->config->keys, &rule->fields[i],
                         err))
            return section_blame(check, "by", err);
    return true;
}

const Section grouping_section = {settings, sizeof(GroupingRule), .check = check_rule};
