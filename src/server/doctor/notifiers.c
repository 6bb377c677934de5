/* server/doctor/notifiers.c: whether rules can be carried out, and notices get through. */
#include "server/doctor/check.h"

#include "watch/alerts/notice.h"
#include "watch/alerts/notifier.h"
#include "watch/watcher.h"

void doctor_check_rules(Doctor *doctor)
{
    Error err;
    if (!watcher_check(doctor->config, doctor->config, &err))
        doctor_fail((Subject){.doctor = doctor, .check = "rules"}, "give the rule another target",
                    "%s", err.message);
}

void doctor_check_notifiers(Doctor *doctor)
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
        if (notifier_send(&notifiers->items[i], http, trial, &err))
            doctor_ok(subject, "it took a trial notice");
        else
            doctor_fail(subject, "check its URL and its secret or login", "%s", err.message);
    }
}
