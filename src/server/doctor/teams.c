/* server/doctor/teams.c: patterns that own nothing, and letters that no team owns. */
#include "base/clock.h"
#include "server/doctor/check.h"
#include "store/causes/causes.h"
#include "store/letters/owners.h"

#include <inttypes.h>

static size_t count_owned(const Scope *scope, StoredOrigins stored)
{
    size_t count = 0;
    for (size_t i = 0; i < stored.count; i++)
        count += *stored.items[i].queue && scope_owns_stored(scope, &stored.items[i]);
    return count;
}

static void check_team(Doctor *doctor, const char *name, StoredOrigins stored)
{
    const Config *config = doctor->config;
    Subject subject = {.doctor = doctor, .check = "team", .name = name};
    const Scope *scope = scope_of_teams(doctor->arena, &config->teams, (TextList){&name, 1});
    size_t count = count_owned(scope, stored);
    bool has_broker = config->brokers.count == 0;
    for (size_t i = 0; i < config->brokers.count; i++)
        has_broker |= scope_knows_broker(scope, config->brokers.items[i].name);
    if (count == 0 && !has_broker)
        doctor_warn(subject, "write its origins as BROKER/QUEUE, with a name from `brokers`",
                    "none of its origins is on a broker of the config");
    else
        doctor_ok(subject, "it owns %zu of the queues that the store knows", count);
}

static void check_unowned_queues(Subject subject, const Scope *all, StoredOrigins stored)
{
    const StoredOrigin *example = NULL;
    size_t count = 0;
    for (const StoredOrigin *origin = stored.items; origin < stored.items + stored.count;
         origin++) {
        if ((*origin->queue || *origin->found_in) && !scope_owns_stored(all, origin)) {
            example = origin;
            count++;
        }
    }
    if (example)
        doctor_warn(subject,
                    "add them to a team, unless only callers without teams should see them",
                    "no team owns %zu of the store's queues, such as %s/%s", count, example->broker,
                    *example->queue ? example->queue : example->found_in);
}

/* Their causes do not say which dead-letter queue they came from. */
static bool check_old_letters(Subject subject, Db *db, Error *err)
{
    OriginPattern no_queue = {"*", ""};
    Query *query = NULL;
    bool is_counted = false;
    uint64_t count = 0;
    if (!query_parse(subject.doctor->arena, "", NULL, clock_now_us(), &query, err) ||
        !causes_count_letters(db, query, &(Scope){.patterns = &no_queue, .count = 1}, &is_counted,
                              &count, err))
        return false;
    if (count > 0)
        doctor_warn(subject, "run dlo causes regroup 'queue:\"\"' with a token that has no teams",
                    "no team sees %" PRIu64 " letters of unknown origin that dlo 0.1.0 stored",
                    count);
    return true;
}

void doctor_check_teams(Doctor *doctor)
{
    const TeamList *teams = &doctor->config->teams;
    Subject subject = {.doctor = doctor, .check = "team"};
    g_autoptr(Db) db = NULL;
    StoredOrigins stored = {0};
    Error err;
    if (teams->count == 0)
        return;
    if (doctor->store && !(store_acquire(doctor->store, &db, &err) &&
                           origins_list(db, (TextList){0}, doctor->arena, &stored, &err) &&
                           check_old_letters(subject, db, &err))) {
        doctor_fail(subject, "run doctor again", "%s", err.message);
        return;
    }
    for (size_t i = 0; i < teams->count; i++)
        check_team(doctor, teams->items[i].name, stored);
    check_unowned_queues(subject, scope_of_all_teams(doctor->arena, teams), stored);
}
