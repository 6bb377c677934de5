/* server/doctor/doctor.c: the table of checks, and the checks of the config, its rules and its
 * notifiers. */
#include "search/brokers.h"
#include "server/doctor/check.h"
#include "watch/alerts/notice.h"
#include "watch/alerts/notifier.h"
#include "watch/watcher.h"

#include <unistd.h>

/* The config alone cannot tell: a reporter may name a broker that it does not list. */
static void check_match(Subject subject, const Query *query)
{
    const Doctor *doctor = subject.doctor;
    g_autoptr(Db) db = NULL;
    Error err;
    if (doctor->store && brokers_need_check(doctor->config, query) &&
        !(store_acquire(doctor->store, &db, &err) &&
          brokers_check(db, doctor->config, NULL, query, &err)))
        doctor_warn(subject, "correct its match, unless that broker's letters are still to come",
                    "%s", err.message);
}

static void check_matches(Doctor *doctor)
{
    const RuleList *rules = &doctor->config->rules;
    const AlertList *alerts = &doctor->config->alerts;
    for (size_t i = 0; i < rules->count; i++)
        check_match((Subject){.doctor = doctor, .check = "rule", .name = rules->items[i].name},
                    rules->items[i].query);
    for (size_t i = 0; i < alerts->count; i++)
        check_match((Subject){.doctor = doctor, .check = "alert", .name = alerts->items[i].name},
                    alerts->items[i].query);
    for (size_t i = 0; i < doctor->config->retention.count; i++) {
        const RetentionConfig *entry = &doctor->config->retention.items[i];
        check_match((Subject){.doctor = doctor, .check = "retention", .name = entry->match},
                    entry->query);
    }
    for (size_t i = 0; i < doctor->config->redirects.count; i++) {
        const RedirectConfig *redirect = &doctor->config->redirects.items[i];
        check_match((Subject){.doctor = doctor, .check = "redirect", .name = redirect->match},
                    redirect->query);
    }
}

static void check_rules(Doctor *doctor)
{
    Error err;
    if (!watcher_check(doctor->config, &err))
        doctor_fail((Subject){.doctor = doctor, .check = "rules"}, "give the rule another target",
                    "%s", err.message);
}

static void check_notifiers(Doctor *doctor)
{
    const NotifierList *notifiers = &doctor->config->notifiers;
    Subject subject = {.doctor = doctor, .check = "notifier"};
    if (!doctor->notifies)
        return;
    if (notifiers->count == 0)
        doctor_warn(subject, "add one under `notifiers`", "there is none to send a trial to");
    g_autoptr(HttpClient) http = http_client_new();
    for (size_t i = 0; i < notifiers->count; i++) {
        const Notice *trial = notice_trial(doctor->arena, doctor->config->public_url);
        subject.name = notifiers->items[i].name;
        Error err;
        Recipients recipients = {.arena = doctor->arena, .to = notifiers->items[i].to};
        bool sent = notifier_send(&notifiers->items[i], http, trial, &recipients, &err);
        if (recipients.refusals)
            doctor_fail(subject, "check those addresses, and the mail server's log",
                        "the mail server turned away %s", recipients.refusals);
        else if (sent)
            doctor_ok(subject, "it took a trial notice");
        else
            doctor_fail(subject, "check its URL and its secret or login", "%s", err.message);
    }
}

/* In order: the later ones use the store that the first has opened. */
static void (*const checks[])(Doctor *doctor) = {
    doctor_check_store,     doctor_check_keys,  doctor_check_registries, doctor_check_archive,
    doctor_check_brokers,   check_rules,        check_matches,           doctor_check_redirects,
    doctor_check_retention, doctor_check_teams, doctor_check_fields,     doctor_check_tokens,
    doctor_check_provider,  check_notifiers,
};

static bool check_config(Doctor *doctor, const ServerOptions *options)
{
    Subject subject = {.doctor = doctor, .check = "config"};
    const char *path = options->config_path ? options->config_path : g_getenv("DLO_CONFIG");
    Config *config = NULL;
    Error err;
    if (!config_load(doctor->arena, options->config_path, options->flags, environ, &config, &err)) {
        doctor_fail(subject, "correct it; nothing else can be checked until then", "%s",
                    err.message);
        return false;
    }
    if (path && *path)
        doctor_ok(subject, "read %s", path);
    else if (g_getenv("DLO_SERVER"))
        doctor_warn(subject, "name the server's config with --config",
                    "no file, and doctor does not ask DLO_SERVER: no broker or drain is checked");
    else
        doctor_ok(subject, "no file, so no brokers to check; name one with --config");
    doctor->config = config;
    return true;
}

void doctor_run(const ServerOptions *options, bool notifies, FindingSink *sink, void *context)
{
    g_autoptr(Arena) arena = arena_new();
    Doctor doctor = {
        .arena = arena, .folder_fd = -1, .notifies = notifies, .sink = sink, .context = context};
    if (!check_config(&doctor, options))
        return;
    for (size_t i = 0; i < G_N_ELEMENTS(checks); i++)
        checks[i](&doctor);
    store_close(doctor.store);
    if (doctor.folder_fd >= 0)
        close(doctor.folder_fd);
}
