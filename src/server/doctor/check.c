/* server/doctor/check.c: makes a finding, and passes it on. */
#include "server/doctor/check.h"

#include "base/bytes.h"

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
