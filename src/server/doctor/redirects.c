/* server/doctor/redirects.c: whether each redirect leads somewhere, and can ever apply. */
#include "replay/redirects.h"
#include "replay/publishers.h"
#include "server/doctor/check.h"

static const RedirectConfig *find_shadow(const Config *config, const RedirectConfig *redirect)
{
    for (const RedirectConfig *earlier = config->redirects.items; earlier < redirect; earlier++)
        if (query_shadows(earlier->query, redirect->query))
            return earlier;
    return NULL;
}

/* False when the broker says that it has no such target. `*is_down` spares later tries. */
static bool check_target(Subject subject, Publishers *publishers, const Origin *target,
                         bool *is_down)
{
    QueueFacts facts;
    const TargetReach *reach = NULL;
    Error err;
    *is_down = *is_down ||
               !publishers_inspect(publishers, target, subject.doctor->arena, &facts, &err) ||
               (facts.exists != FACT_NO && !publishers_reach(publishers, target, &reach, &err));
    if (*is_down)
        doctor_warn(subject, "see the check of that broker", "%s on %s could not be looked at",
                    target->queue, target->broker);
    else if (!reach)
        return false;
    else if (reach->is_drained)
        doctor_fail(subject, "give it another target",
                    "dlo itself drains %s on %s, so plans leave its letters out", target->queue,
                    target->broker);
    else if (reach->reader_count > 1)
        doctor_warn(subject, "give it a target that only the failed consumer reads",
                    "%s on %s has %zu readers, so plans leave its letters out as fan-out",
                    target->queue, target->broker, reach->reader_count);
    else
        doctor_ok(subject, "replays go to %s on %s", target->queue, target->broker);
    return true;
}

void doctor_check_redirects(Doctor *doctor)
{
    const Config *config = doctor->config;
    g_autoptr(Publishers) publishers = publishers_new(config);
    bool *is_down = ARENA_NEW(doctor->arena, bool, config->brokers.count);
    Error err;
    if (!redirects_check(config, &err)) {
        doctor_fail((Subject){.doctor = doctor, .check = "redirect"}, "give it another target",
                    "%s", err.message);
        return;
    }
    for (size_t i = 0; i < config->redirects.count; i++) {
        const RedirectConfig *redirect = &config->redirects.items[i];
        Subject subject = {.doctor = doctor, .check = "redirect", .name = redirect->match};
        const RedirectConfig *shadow = find_shadow(config, redirect);
        if (shadow) {
            doctor_warn(subject, "put the narrower one first",
                        "it never applies: the redirect for %s comes first", shadow->match);
            continue;
        }
        bool exists = false;
        for (size_t j = 0; j < config->brokers.count; j++) {
            Origin target = ORIGIN__INIT;
            target.broker = config->brokers.items[j].name;
            target.queue = redirect->to;
            if (redirect_may_use(redirect, &config->brokers.items[j]))
                exists |= check_target(subject, publishers, &target, &is_down[j]);
        }
        if (!exists)
            doctor_fail(subject, "create it, or correct `to`", "its target %s does not exist",
                        redirect->to);
    }
}
