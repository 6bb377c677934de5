/* server/doctor/survey.c: what each pattern takes and passes over, and queues and rules that can
 * lose messages. */
#include "server/doctor/survey.h"

#include "protobuf/proto.h"
#include "replay/publishers.h"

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

static bool needs_way_back(const RuleConfig *rule, const BrokerConfig *broker)
{
    const SendConfig *send = rule->send;
    return send && send->to && (!send->broker || g_str_equal(send->broker, broker->name)) &&
           !(hazards_accepted(rule->inclusions, rule->inclusion_count) &
             hazards_accepted(&(Inclusion){INCLUSION__INCLUSION_NO_WAY_BACK}, 1));
}

/* For a letter that has no routing key of its own. NULL also when that cannot be found out. */
static const char *find_dead_end(Doctor *doctor, Publishers *publishers, const Origin *target)
{
    Letter *letter = PROTO_NEW(doctor->arena, letter);
    letter->origin = PROTO_NEW(doctor->arena, origin);
    const TargetReach *reach = NULL;
    g_autoptr(Db) db = NULL;
    Error ignored;
    if (!publishers_reach(publishers, target, &reach, &ignored) ||
        (doctor->store &&
         !(store_acquire(doctor->store, &db, &ignored) &&
           publishers_learn_reports(publishers, db, target->broker, target->queue, &ignored))))
        return NULL;
    return publishers_dead_end(publishers, letter, target);
}

/* Nobody reads a rule's plan, so its letters would fail unseen. */
static void check_rule_targets(Doctor *doctor, const BrokerConfig *broker)
{
    g_autoptr(Publishers) publishers = publishers_new(doctor->config);
    for (size_t i = 0; i < doctor->config->rules.count; i++) {
        const RuleConfig *rule = &doctor->config->rules.items[i];
        if (!needs_way_back(rule, broker))
            continue;
        Origin target = ORIGIN__INIT;
        target.broker = broker->name;
        target.queue = rule->send->to;
        const char *dead_end = find_dead_end(doctor, publishers, &target);
        if (dead_end)
            doctor_warn((Subject){.doctor = doctor, .check = "rule", .name = rule->name},
                        "mend that, or give the rule `include: [no-way-back]`",
                        "its letters may fail as no-way-back. %s on %s: %s", target.queue,
                        broker->name, dead_end);
    }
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
    check_rule_targets(doctor, broker);
    return taken;
}
