/* server/doctor/brokers.c: checks each broker now, and each drain's status in the store. */
#include "server/doctor/check.h"

#include "broker/driver.h"
#include "protobuf/proto.h"
#include "server/doctor/survey.h"
#include "store/intake/drains.h"

#include <inttypes.h>
#include <string.h>

#define OWN_QUEUE_FIX                                                                              \
    "bind a queue of dlo's own to the dead-letter exchange, and drain that instead"

typedef struct {
    Doctor *doctor;
    const BrokerConfig *config;
    Publisher *publisher; /* NULL when the broker is out of reach. */
} BrokerCheck;

static const QueueFacts no_facts = {.exists = FACT_UNKNOWN, .depth = -1, .consumers = -1};

static void report_lost_broker(BrokerCheck *check, Subject subject, const Error *err)
{
    doctor_fail(subject, "check the broker, and run doctor again", "%s", err->message);
    g_clear_pointer(&check->publisher, publisher_close);
}

static Drain *read_status(BrokerCheck *check, const DrainConfig *drain, Subject subject)
{
    Doctor *doctor = check->doctor;
    Drain *status = PROTO_NEW(doctor->arena, drain);
    status->broker = check->config->name;
    status->queue = drain->from;
    g_autoptr(Db) db = NULL;
    Error err;
    if (doctor->store &&
        !(store_acquire(doctor->store, &db, &err) &&
          drain_get(db, status->broker, drain->from, doctor->arena, &status, &err)))
        doctor_fail(subject, "check the store, and run doctor again", "%s", err.message);
    return status;
}

/* NULL when the store cannot tell. `read_status` says why. */
static const DrainMemory *read_memory(BrokerCheck *check, const DrainConfig *drain)
{
    Doctor *doctor = check->doctor;
    DrainMemory *memory = ARENA_NEW(doctor->arena, DrainMemory, 1);
    /* A store that is yet to be made will be like no other. */
    *memory = (DrainMemory){.store = id_new(clock_now_us()), .position = STREAM_BEGINNING};
    g_autoptr(Db) db = NULL;
    Error ignored;
    bool is_known =
        doctor->store_is_empty ||
        (doctor->store && store_acquire(doctor->store, &db, &ignored) &&
         drain_memory_load(db, check->config->name, drain->from, doctor->arena, memory, &ignored));
    return is_known ? memory : NULL;
}

/* The broker's count is newer than the stored status, but lacks what a running drain holds. */
static void add_facts(const Doctor *doctor, Drain *status, const QueueFacts *facts)
{
    if (facts->depth >= 0 && !facts->problem) {
        status->backlog = MAX(status->backlog, (uint64_t)facts->depth);
        status->backlog_value_case = DRAIN__BACKLOG_VALUE_BACKLOG;
    }
    if (facts->consumers >= 0 && has_read_store(doctor))
        status->other_consumers = (uint32_t)MAX(facts->consumers - status->replicas, 0);
}

static void judge_state(Subject subject, Drain *status)
{
    Arena *arena = subject.doctor->arena;
    const char *backlog = status->backlog_value_case
                              ? arena_printf(arena, "backlog %" PRIu64, status->backlog)
                              : "backlog unknown";
    subject.drain = status;
    switch (status->state) {
    case DRAIN_STATE__DRAIN_STATE_RUNNING:
        doctor_ok(subject, "running, %s, %" PRIu64 " stored", backlog, status->stored_count);
        break;
    case DRAIN_STATE__DRAIN_STATE_HOLDING:
        doctor_fail(subject, "mend the store; the letters wait on the broker meanwhile",
                    "holding, %s: %s", backlog, status->last_error);
        break;
    case DRAIN_STATE__DRAIN_STATE_DOWN:
        doctor_fail(subject, "mend that; a running dlo keeps trying by itself", "down, %s: %s",
                    backlog, status->last_error);
        break;
    default:
        if (status->state_time)
            doctor_warn(subject, "start dlo serve", "stopped, %s, %" PRIu64 " stored", backlog,
                        status->stored_count);
        else
            doctor_ok(subject, "%s, %s", status->state ? "has not run yet" : "state unknown",
                      backlog);
    }
}

static bool is_among(const char *text, const char *const *texts, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (strcmp(text, texts[i]) == 0)
            return true;
    return false;
}

/* Only the store tells dlo's own consumers from others, and it may not be the server's store. */
static void judge_consumers(Subject subject, const Drain *status, const QueueFacts *facts)
{
    const Doctor *doctor = subject.doctor;
    const char *fix = SAME_STORE_FIX "; if they are not its drain, " OWN_QUEUE_FIX;
    if (facts->consumers > 0 && !has_read_store(doctor))
        doctor_warn(subject, fix,
                    "has consumers (%" PRId64 "); without the store, doctor cannot tell whether "
                    "they are dlo's own drain",
                    facts->consumers);
    else if (status->other_consumers > 0 && status->replicas == 0)
        doctor_warn(subject, fix,
                    "has other consumers (%" PRIu32 ") than a dlo of the store %s, which is not "
                    "draining it: they may be a dlo with another store",
                    status->other_consumers, doctor->store_name);
    else if (status->other_consumers > 0)
        doctor_warn(subject, OWN_QUEUE_FIX,
                    "has other consumers (%" PRIu32 "): each message goes to them or to dlo, never "
                    "to both",
                    status->other_consumers);
}

static void judge_contents(Subject subject, const Drain *status, const QueueFacts *facts)
{
    if (status->only_expired)
        doctor_warn(subject,
                    "if a service should get these messages, replay them to it and " OWN_QUEUE_FIX,
                    "holds only expired messages (%" PRIu64 " so far): they may be a delay queue's "
                    "live work, such as unpaid orders to cancel",
                    status->expired_count);
    if (status->unknown_origin_count > 0)
        doctor_warn(subject, "give the drain an origin, and replay the stored ones with --to",
                    "%" PRIu64 " of its letters did not say where they failed",
                    status->unknown_origin_count);
    for (size_t i = 0; i < status->n_warnings; i++)
        doctor_warn(subject, "", "%s", status->warnings[i]);
    for (size_t i = 0; i < facts->warning_count; i++)
        if (!is_among(facts->warnings[i], status->warnings, status->n_warnings))
            doctor_warn(subject, "", "%s", facts->warnings[i]);
}

static void check_origin(BrokerCheck *check, const DrainConfig *drain, Subject subject)
{
    Origin origin = ORIGIN__INIT;
    origin.broker = check->config->name;
    origin.queue = drain->origin;
    Publisher *publisher = check->publisher;
    QueueFacts facts;
    Error err;
    if (!publisher->driver->inspect(publisher, &origin, check->doctor->arena, &facts, &err))
        report_lost_broker(check, subject, &err);
    else if (facts.exists == FACT_NO)
        doctor_fail(subject, "correct the drain's origin, or replays of its letters will fail",
                    "its origin %s does not exist", drain->origin);
}

static void check_drain(BrokerCheck *check, const DrainConfig *drain)
{
    Arena *arena = check->doctor->arena;
    Subject subject = {.doctor = check->doctor,
                       .check = "drain",
                       .name = arena_printf(arena, "%s/%s", check->config->name, drain->from)};
    Publisher *publisher = check->publisher;
    QueueFacts facts = no_facts;
    Error err;
    if (publisher && !publisher->driver->inspect_drain(
                         check->config, drain, read_memory(check, drain), arena, &facts, &err)) {
        facts = no_facts;
        /* A conflict concerns only this drain, so go on checking the broker's others. */
        if (err.code == ERROR_CONFLICT)
            facts.problem = err.message;
        else
            report_lost_broker(check, subject, &err);
    }
    Drain *status = read_status(check, drain, subject);
    add_facts(check->doctor, status, &facts);
    judge_state(subject, status);
    /* Skipped if the drain runs, or if its status already shows this error. */
    if (facts.problem && status->replicas == 0 &&
        !(status->state == DRAIN_STATE__DRAIN_STATE_DOWN &&
          g_str_equal(status->last_error, facts.problem)))
        doctor_fail(subject, "mend that, or the drain will be down", "%s", facts.problem);
    if (facts.exists == FACT_NO)
        doctor_fail(subject, "correct its name or create it: dlo creates no queue and no topic",
                    "%s does not exist on the broker", drain->from);
    judge_consumers(subject, status, &facts);
    judge_contents(subject, status, &facts);
    if (drain->origin && check->publisher)
        check_origin(check, drain, subject);
}

/* The broker's queues that a running dlo drains. A store that cannot tell was reported before. */
static TextList read_drained(const BrokerCheck *check)
{
    Doctor *doctor = check->doctor;
    TextList drained = {0};
    Drain **drains = NULL;
    size_t count = 0;
    g_autoptr(Db) db = NULL;
    Error ignored;
    if (!doctor->store || !store_acquire(doctor->store, &db, &ignored) ||
        !drains_list(db, doctor->config, doctor->arena, &drains, &count, &ignored))
        return drained;
    for (size_t i = 0; i < count; i++)
        if (drains[i]->replicas > 0 && g_str_equal(drains[i]->broker, check->config->name))
            ARENA_APPEND(doctor->arena, drained.items, drained.count, drains[i]->queue);
    return drained;
}

static void check_found_drains(BrokerCheck *check, const BrokerDriver *driver)
{
    DrainList found = doctor_survey(check->doctor, check->config, driver, read_drained(check));
    for (size_t i = 0; i < found.count; i++)
        check_drain(check, &found.items[i]);
}

static void check_broker(Doctor *doctor, const BrokerConfig *broker)
{
    Subject subject = {.doctor = doctor, .check = "broker", .name = broker->name};
    BrokerCheck check = {.doctor = doctor, .config = broker};
    const BrokerDriver *driver = NULL;
    Error err;
    if (!broker_driver(broker, &driver, &err) || !driver->check_config(broker, &err)) {
        doctor_fail(subject, "correct the config", "%s: %s", broker->place, err.message);
        return;
    }
    /* Publishing nothing shows whether the broker would take something. */
    if (!driver->publisher_open(broker, &check.publisher, &err)) {
        doctor_fail(subject, "check that the broker runs, and its url and options", "%s",
                    err.message);
    } else if (!driver->publish(check.publisher, NULL, 0, doctor->arena, &err)) {
        doctor_fail(subject, "mend that on the broker; replays wait until then", "%s", err.message);
        g_clear_pointer(&check.publisher, publisher_close);
    } else {
        doctor_ok(subject, "connected to %s", driver->name);
    }
    for (size_t i = 0; i < broker->drains.count; i++)
        if (!broker->drains.items[i].is_pattern)
            check_drain(&check, &broker->drains.items[i]);
    if (broker->management && driver->survey && check.publisher)
        check_found_drains(&check, driver);
    publisher_close(check.publisher);
}

void doctor_check_brokers(Doctor *doctor)
{
    for (size_t i = 0; i < doctor->config->brokers.count; i++)
        check_broker(doctor, &doctor->config->brokers.items[i]);
}
