/* server/doctor/retention.c: what each entry of `retention` does, and where that may surprise. */
#include "base/clock.h"
#include "letter/query/first_match.h"
#include "server/doctor/check.h"
#include "triage/retention_due.h"

static const RetentionConfig *find_shadow(const Config *config, const RetentionConfig *entry)
{
    for (const RetentionConfig *earlier = config->retention.items; earlier < entry; earlier++)
        if (query_shadows(earlier->query, entry->query))
            return earlier;
    return NULL;
}

static void check_times(Subject subject, const RetentionConfig *entry)
{
    const Config *config = subject.doctor->config;
    Arena *arena = subject.doctor->arena;
    doctor_ok(subject, "deletes its letters %s after they were handled, for good",
              duration_format(arena, entry->after_us));
    if (entry->after_us < config->pairing_window_us)
        doctor_warn(subject, "make `after` longer, if a consumer both reports and rejects",
                    "that is less than pairing_window (%s), so a deleted letter's report or "
                    "drained copy may still come, and be a new open letter",
                    duration_format(arena, config->pairing_window_us));
    if (config->archive.url && config->archive.after_us <= entry->after_us)
        doctor_warn(subject, "make `after` shorter than archive.after, or set archive.retention",
                    "the archive may take its letters first, and retention deletes nothing there");
}

void doctor_check_retention(Doctor *doctor)
{
    const Config *config = doctor->config;
    for (size_t i = 0; i < config->retention.count; i++) {
        const RetentionConfig *entry = &config->retention.items[i];
        Subject subject = {.doctor = doctor, .check = "retention", .name = entry->match};
        const RetentionConfig *shadow = find_shadow(config, entry);
        if (shadow)
            doctor_warn(subject, "put the narrower one first",
                        "it never applies: the entry for %s comes first", shadow->match);
        else if (!retention_can_match(entry))
            doctor_warn(subject, "to get rid of open letters, have a rule discard them",
                        "it never applies: only handled letters are deleted");
        else
            check_times(subject, entry);
    }
}
