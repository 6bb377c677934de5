/* store/intake/rules.c: a batch's letters as rules and rate alerts see them. */
#include "store/intake/batch.h"

#include "base/clock.h"
#include "store/watch/matches.h"

/* A drained copy says only "rejected", and its report may pick a better rule. */
#define REPORT_GRACE_US SECOND_US

bool intake_record_matches(IntakeBatch *batch, Error *err)
{
    Matches *matches = matches_new(batch->arena, batch->latest);
    for (size_t i = 0; i < batch->count; i++) {
        const Entry *entry = &batch->entries[i];
        if (id_is_set(entry->partner))
            matches_add_paired(matches, entry->partner, &entry->letter);
        if (!entry_is_new(entry))
            continue;
        Letter stored = entry->letter;
        stored.cause_id = entry->cause->id;
        stored.revision = REVISION_NEW;
        stored.replay_count = entry->lineage.replay_count;
        stored.doubt = entry_doubt(entry);
        Reason reason = stored.failure->reason;
        bool awaits_report =
            stored.source && entry->waits &&
            (reason == REASON__REASON_REJECTED || reason == REASON__REASON_DELIVERY_LIMIT);
        matches_try_rules(matches, entry->id, &stored, entry->part->cause,
                          awaits_report ? REPORT_GRACE_US : 0);
        matches_try_alerts(matches, entry->cause_id, &stored);
    }
    return matches_write(batch->db, matches, err);
}
