/* config/sections/teams.c: the origins that each team owns. */
#include "base/text/nearest.h"
#include "config/sections.h"
#include "letter/cause/queue_group.h"

#include <string.h>

static const Setting settings[] = {
    {SETTING("origins", SETTING_TEXTS, TeamConfig, origins), .required = true,
     .help = "the queues and topics that it owns, each as `BROKER/QUEUE`, where `*` is any text"},
    {0},
};

static bool check_origin(Arena *arena, const char *origin, Error *err)
{
    const char *slash = strchr(origin, '/');
    if (!slash || slash == origin || slash[1] == '\0')
        return error_set(err, ERROR_INVALID,
                         "\"%.100s\" is not BROKER/QUEUE: write such as \"rabbit/pay.*\", or "
                         "\"*/pay.*\" for every broker",
                         origin);
    const char *group = queue_group(arena, slash + 1);
    return bytes_match(bytes_of_string(group), slash + 1) ||
           error_set(err, ERROR_INVALID,
                     "\"%.100s\" looks like a generated name. Such queues share their causes, so a "
                     "team can own only all of them: write \"%s\"",
                     slash + 1, group);
}

static bool check_team(const SectionCheck *check, void *item, Error *err)
{
    const TeamConfig *team = item;
    if (team->origins.count == 0)
        return section_refuse(check, "origins", err, "name at least one, as BROKER/QUEUE");
    for (size_t i = 0; i < team->origins.count; i++)
        if (!check_origin(check->arena, team->origins.items[i], err))
            return section_blame(check, "origins", err);
    return true;
}

const Section teams_section = {settings, sizeof(TeamConfig), .check = check_team};

const TeamConfig *team_find(const TeamList *teams, const char *name)
{
    for (size_t i = 0; i < teams->count; i++)
        if (g_str_equal(teams->items[i].name, name))
            return &teams->items[i];
    return NULL;
}

bool section_check_teams(const SectionCheck *check, TextList names, Error *err)
{
    const TeamList *teams = &check->config->teams;
    /* A template that came out empty must not open every team. */
    if (names.count == 0 && config_node_child(check->node, "teams"))
        return section_refuse(check, "teams", err,
                              "name at least one team, or leave the key out for all of them");
    for (size_t i = 0; i < names.count; i++) {
        if (team_find(teams, names.items[i]))
            continue;
        const char **known = ARENA_NEW(check->arena, const char *, teams->count + 1);
        for (size_t t = 0; t < teams->count; t++)
            known[t] = teams->items[t].name;
        error_set(err, ERROR_INVALID, "unknown team \"%.100s\"; %s", names.items[i],
                  teams->count > 0 ? nearest_advice(check->arena, names.items[i], known)
                                   : "the config has no `teams`");
        return section_blame(check, "teams", err);
    }
    return true;
}
