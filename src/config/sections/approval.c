/* config/sections/approval.c: the limits above which a second person must agree. */
#include "config/sections.h"

static const Setting settings[] = {
    {SETTING("above", SETTING_COUNT, ApprovalPolicy, above),
     .help = "the most letters that one person replays, or erases, without approval"},
    {SETTING("sum", SETTING_TEXT, ApprovalPolicy, sum.text),
     .help = "the field with a message's amount, such as `body./amount`"},
    {SETTING("above_sum", SETTING_TEXT, ApprovalPolicy, above_sum),
     .help = "the largest sum of that field that one person replays without approval"},
    {SETTING("window", SETTING_DURATION, ApprovalPolicy, window_us), .fallback = "1h",
     .least = "1s", .most = "7d", .help = "how long what one person did adds up"},
    {SETTING("expiry", SETTING_DURATION, ApprovalPolicy, expiry_us), .fallback = "1d",
     .least = "1s", .most = "30d", .help = "how long a job waits for an answer"},
    {0},
};

static bool check_sum(const SectionCheck *check, ApprovalPolicy *policy, Error *err)
{
    if (!policy->sum.text)
        return section_refuse(check, "sum", err, "`sum` is missing: the field to add up");
    if (!policy->above_sum)
        return section_refuse(check, "above_sum", err,
                              "`above_sum` is missing: the sum above which a replay waits");
    if (sum_parse(bytes_of_string(policy->above_sum), &policy->sum_limit) != SUM_PARSED ||
        sum_compare(&policy->sum_limit, &(ExactSum){0}) < 0)
        return section_refuse(check, "above_sum", err,
                              "write a number of 0 or more, such as 50000 or 499.90");
    return field_parse(check->arena, policy->sum.text, &check->config->keys, &policy->sum, err) ||
           section_blame(check, "sum", err);
}

static bool check_approval(const SectionCheck *check, void *item, Error *err)
{
    ApprovalPolicy *policy = item;
    const ConfigNode *above = config_node_child(check->node, "above");
    policy->has_above = above && above->kind != NODE_EMPTY;
    if (policy->sum.text || policy->above_sum)
        return check_sum(check, policy, err);
    return policy->has_above ||
           section_refuse(check, NULL, err, "set `above`, or `sum` and `above_sum`");
}

const Section approval_section = {settings, sizeof(ApprovalPolicy), .check = check_approval};
