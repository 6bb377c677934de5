/* server/doctor/survey.c: what each pattern takes and passes over, and queues that can lose
 * messages. */
#include "server/doctor/survey.h"

static Subject subject_of(Doctor *doctor, const char *check, const BrokerConfig *broker,
                          const char *name)
{
    return (Subject){.doctor = doctor,
                     .check = check,
                     .name = arena_printf(doctor->arena, "%s/%s", broker->name, name)};
}

static void report_pattern(Subject subject, const char *pattern, const Survey *survey,
                           DrainList *taken)
{
    size_t matched = 0;
    size_t taken_before = taken->count;
    for (const PatternMatch *match = survey->matches; match < survey->matches + survey->match_count;
         match++) {
        if (!g_str_equal(match->drain->pattern, pattern))
            continue;
        matched++;
        if (match->passed_over)
            doctor_warn(subject, "if it does hold dead letters for dlo, name it in `drain`",
                        "passes over %s: %s", match->drain->from, match->passed_over);
        else
            ARENA_APPEND(subject.doctor->arena, taken->items, taken->count, *match->drain);
    }
    if (matched == 0)
        doctor_warn(subject, "check the pattern and the vhost, unless its queues are still to come",
                    "matches no queue, or only those of other drains");
    else
        doctor_ok(subject, "matches %zu queue%s, and drains %zu", matched, matched == 1 ? "" : "s",
                  taken->count - taken_before);
}

DrainList doctor_survey(Doctor *doctor, const BrokerConfig *broker, const BrokerDriver *driver,
                        TextList drained)
{
    Subject subject = {.doctor = doctor, .check = "management", .name = broker->name};
    DrainList taken = {0};
    Survey survey;
    Error err;
    if (!driver->survey(broker, drained, doctor->arena, &survey, &err)) {
        doctor_fail(subject,
                    "check `management`; until then no new queue is found, and replays do not know "
                    "their targets' limits",
                    "%s", err.message);
        return taken;
    }
    doctor_ok(subject, "read the settings of %zu queue%s", survey.queue_count,
              survey.queue_count == 1 ? "" : "s");
    if (survey.blind_spot)
        doctor_warn(subject, "", "%s", survey.blind_spot);
    for (size_t i = 0; i < survey.flaw_count; i++)
        doctor_warn(subject_of(doctor, "queue", broker, survey.flaws[i].queue), survey.flaws[i].fix,
                    "%s", survey.flaws[i].text);
    for (size_t i = 0; i < broker->drains.count; i++) {
        const char *pattern = broker->drains.items[i].from;
        if (broker->drains.items[i].is_pattern)
            report_pattern(subject_of(doctor, "pattern", broker, pattern), pattern, &survey,
                           &taken);
    }
    return taken;
}
