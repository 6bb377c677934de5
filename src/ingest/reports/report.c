/* ingest/reports/report.c: a report is refused only when it cannot be filed; oddities are kept. */
#include "ingest/reports/report.h"

#include "base/text/nearest.h"
#include "broker/driver.h"
#include "letter/header.h"
#include "letter/identity/identity.h"

#include <string.h>

enum {
    NAME_BYTES_MAX = 1024
};

static bool check_name(const char *field, const char *name, Error *err)
{
    return strlen(name) <= NAME_BYTES_MAX ||
           error_set(err, ERROR_INVALID, "%s is longer than the limit of %d bytes", field,
                     NAME_BYTES_MAX);
}

static bool check_request(const ReportDeadLetterRequest *request, Error *err)
{
    const Letter *letter = request->letter;
    if (!letter || !letter->origin || *letter->origin->queue == '\0')
        return error_set(err, ERROR_INVALID,
                         "letter.origin.queue is required: the queue or topic where it failed");
    if (!proto_check(request, err) ||
        !check_name("letter.origin.queue", letter->origin->queue, err) ||
        !check_name("letter.origin.broker", letter->origin->broker, err))
        return false;
    return !letter->message || headers_check(letter->message, err) ||
           error_wrap(err, "letter.message");
}

static Letter *take_reported_fields(Arena *arena, const Letter *reported)
{
    Letter *letter = PROTO_NEW(arena, letter);
    letter->origin = reported->origin;
    letter->message = reported->message;
    letter->failure = reported->failure ? reported->failure : PROTO_NEW(arena, failure);
    letter->deaths = reported->deaths;
    letter->n_deaths = reported->n_deaths;
    letter->labels = reported->labels;
    letter->n_labels = reported->n_labels;
    return letter;
}

static bool may_be_drained(const Config *config, const Origin *origin)
{
    for (size_t i = 0; i < config->brokers.count; i++) {
        const BrokerConfig *broker = &config->brokers.items[i];
        if (broker->drains.count > 0 &&
            (!*origin->broker || g_str_equal(origin->broker, broker->name)))
            return true;
    }
    return false;
}

/* A report that names no broker is taken for that of a driver which spells its queue so. */
static void complete_for_broker(const Config *config, Letter *letter, Arena *arena)
{
    const Origin *origin = letter->origin;
    for (size_t i = 0; i < config->brokers.count; i++) {
        const BrokerConfig *broker = &config->brokers.items[i];
        const BrokerDriver *driver = NULL;
        Error ignored;
        if ((*origin->broker && !g_str_equal(origin->broker, broker->name)) ||
            !broker_driver(broker, &driver, &ignored) || !driver->complete_report)
            continue;
        if (*origin->broker ||
            g_str_has_prefix(origin->queue, broker_queue_name(arena, driver, origin->queue))) {
            driver->complete_report(arena, letter);
            return;
        }
    }
}

bool report_to_arrival(const Config *config, ReportDeadLetterRequest *request, Arena *arena,
                       Arrival *out, Error *err)
{
    if (!check_request(request, err))
        return false;
    letter_restore_exact_texts(request->letter);
    Letter *letter = take_reported_fields(arena, request->letter);
    Origin *origin = letter->origin;
    if (*origin->broker == '\0' && config->brokers.count == 1)
        origin->broker = config->brokers.items[0].name;
    complete_for_broker(config, letter, arena);

    *out = (Arrival){.letter = letter, .may_be_drained = may_be_drained(config, origin)};
    report_identify(out, request->idempotency_key);
    return true;
}

const char *report_warning(const Config *config, const Letter *letter, Arena *arena)
{
    const char *name = letter->origin->broker;
    if (*name == '\0' || config->brokers.count == 0 || config_broker(config, name))
        return "";
    const char **names = ARENA_NEW(arena, const char *, config->brokers.count + 1);
    for (size_t i = 0; i < config->brokers.count; i++)
        names[i] = config->brokers.items[i].name;
    const char *nearest = nearest_name(name, names);
    return arena_printf(
        arena,
        "the config has no broker of that name%s The letter is stored, and a replay "
        "needs --broker to send it",
        nearest ? arena_printf(arena, "; did you mean \"%s\"?", nearest) : ".");
}
