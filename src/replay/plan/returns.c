/* replay/plan/returns.c: the refusals, each with its remedy. */
#include "replay/plan/returns.h"

#include "replay/repair/repair.h"
#include "store/intake/drains.h"

bool return_check_request(const PlanReplayRequest *request, Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    const struct {
        bool is_given;
        const char *name;
    } conflicts[] = {
        {*request->to, "--to"},
        {*request->broker, "--broker"},
        {*request->once_per, "--once-per"},
        {request->repair && *repair_describe(arena, request->repair), "repair"},
        {request->pace && request->pace->canary > 0, "canary"},
    };
    for (size_t i = 0; request->return_to_source && i < G_N_ELEMENTS(conflicts); i++)
        if (conflicts[i].is_given)
            return error_set(err, ERROR_INVALID,
                             "a return puts each letter back as it came, so it takes no %s",
                             conflicts[i].name);
    return true;
}

bool return_refuse_drained(const char *broker, const char *queue, Error *err)
{
    return error_set(err, ERROR_INVALID,
                     "dlo drains %.150s on %.50s, so the letters would only come back: take that "
                     "drain out of the config of every replica, and reload them",
                     queue, broker);
}

static bool check_target(Db *db, const Config *config, const Target *target, Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    const BrokerDriver *driver = NULL;
    TextList names;
    if (!broker_driver(config_broker(config, target->broker), &driver, err) ||
        !drain_names(db, target->broker, arena, &names, err))
        return false;
    for (size_t i = 0; i < names.count; i++) {
        Drain *drain = NULL;
        if (!driver->drain_reads(&(DrainConfig){.from = names.items[i]}, target->queue))
            continue;
        if (!drain_get(db, target->broker, names.items[i], arena, &drain, err))
            return false;
        if (drain->replicas > 0)
            return return_refuse_drained(target->broker, target->queue, err);
    }
    return true;
}

bool return_check_replicas(Db *db, const Config *config, Target *const *targets, size_t count,
                           Error *err)
{
    for (size_t i = 0; i < count; i++)
        if (!check_target(db, config, targets[i], err))
            return false;
    return true;
}
