/* server/doctor/doctor.c: the table of checks, and the check of the config that they all need. */
#include "server/doctor/check.h"

#include "base/bytes.h"

#include <unistd.h>

/* In order: the later ones use the store that the first has opened. */
static void (*const checks[])(Doctor *doctor) = {
    doctor_check_store, doctor_check_keys,      doctor_check_brokers,
    doctor_check_rules, doctor_check_notifiers,
};

static void G_GNUC_PRINTF(4, 0)
    report(Subject subject, Severity severity, const char *fix, const char *format, va_list values)
{
    g_autofree char *text = g_strdup_vprintf(format, values);
    Finding finding = FINDING__INIT;
    finding.check = subject.check;
    finding.subject = subject.name ? subject.name : "";
    finding.severity = severity;
    finding.text = bytes_to_text(subject.doctor->arena, bytes_of_string(text));
    finding.fix = fix;
    finding.drain = subject.drain;
    subject.doctor->sink(subject.doctor->context, &finding);
}

void doctor_ok(Subject subject, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    report(subject, SEVERITY__SEVERITY_OK, "", format, values);
    va_end(values);
}

void doctor_warn(Subject subject, const char *fix, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    report(subject, SEVERITY__SEVERITY_WARNING, fix, format, values);
    va_end(values);
}

void doctor_fail(Subject subject, const char *fix, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    report(subject, SEVERITY__SEVERITY_PROBLEM, fix, format, values);
    va_end(values);
}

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
