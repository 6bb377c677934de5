/* archive/run.c: erasures; then, for each month, move due letters, expire, and clear up. */
#include "archive/run.h"

#include "archive/erasure.h"
#include "archive/format/manifest.h"
#include "archive/merge.h"
#include "archive/rewrite.h"
#include "base/clock.h"
#include "protobuf/proto.h"
#include "store/archive/catalog.h"
#include "store/archive/erasure_leftovers.h"
#include "store/archive/rebuild.h"
#include "store/pg/health.h"

/* Letters are restored to be worked on, so automatic runs leave their month alone for this long. */
#define RESTORED_REST_US (7 * DAY_US)

static int64_t due_before_us(const RunOrder *order, int64_t wanted_us)
{
    int64_t before_us = MIN(wanted_us, month_start_us(month_of(clock_now_us())));
    before_us = MAX(before_us, 1);
    return order->automatic ? MAX(month_start_us(month_of(before_us)), 1) : before_us;
}

void run_set_times(RunOrder *order, const ArchiveConfig *config, int64_t before_us)
{
    int64_t now_us = clock_now_us();
    order->handled_before_us =
        due_before_us(order, before_us ? before_us : now_us - config->after_us);
    int64_t open_before_us = MIN(now_us - config->open_after_us, before_us ? before_us : now_us);
    order->open_before_us = config->open_after_us ? due_before_us(order, open_before_us) : 0;
}

static bool may_have_due_letters(const RunOrder *order, const CatalogMonth *month)
{
    return month_start_us(month->month) < MAX(order->handled_before_us, order->open_before_us) &&
           !(order->automatic && clock_now_us() < month->restored_at_us + RESTORED_REST_US);
}

static bool has_expired(const Archive *archive, const RunOrder *order, int month, int64_t now_us)
{
    int64_t retention_us = archive->config->archive.retention_us;
    return order->handled_before_us > 0 && retention_us > 0 &&
           month_start_us(month + 1) <= now_us - retention_us;
}

static bool summarise(Db *db, int month, Arena *arena, ArchivedMonth **out, Error *err)
{
    g_autoptr(Arena) scratch = arena_new();
    ArchiveManifest *manifest = NULL;
    if (!catalog_get(db, month, scratch, &manifest, err))
        return false;
    ArchivedMonth summary = ARCHIVED_MONTH__INIT;
    summary.month = manifest->month;
    summary.letter_count = manifest->letter_count;
    summary.file_count = manifest->n_files;
    summary.update_time = manifest->update_time;
    for (size_t i = 0; i < manifest->n_files; i++)
        summary.size += manifest->files[i]->letters->size + manifest->files[i]->filter->size;
    *out = proto_copy(arena, &summary);
    return true;
}

bool archived_months(Db *db, Arena *arena, ArchivedMonth ***months, size_t *count, Error *err)
{
    CatalogMonths known;
    if (!catalog_months(db, arena, &known, err))
        return false;
    for (size_t i = 0; i < known.count; i++) {
        ArchivedMonth *summary = NULL;
        if (known.items[i].has_manifest &&
            !summarise(db, known.items[i].month, arena, &summary, err))
            return false;
        if (summary && summary->file_count > 0)
            ARENA_APPEND(arena, *months, *count, summary);
    }
    return true;
}

bool run_preview(const Archive *archive, const RunOrder *order, Arena *arena,
                 RunArchiveResponse *out, uint64_t *total, Error *err)
{
    CatalogMonths known;
    int64_t now_us = 0;
    if (!catalog_months(archive->db, arena, &known, err) ||
        !store_cautious_now(archive->db, &now_us, err))
        return false;
    *total = 0;
    for (size_t i = 0; i < known.count; i++) {
        int month = known.items[i].month;
        ArchivedMonth *due = PROTO_NEW(arena, archived_month);
        ArchivedMonth *expired = NULL;
        due->month = month_format(arena, month);
        if ((may_have_due_letters(order, &known.items[i]) &&
             !due_count(archive->db, order, month, &due->letter_count, err)) ||
            (has_expired(archive, order, month, now_us) &&
             !summarise(archive->db, month, arena, &expired, err)))
            return false;
        *total += due->letter_count;
        if (due->letter_count > 0)
            ARENA_APPEND(arena, out->due, out->n_due, due);
        if (expired && (expired->letter_count += due->letter_count) > 0)
            ARENA_APPEND(arena, out->expired, out->n_expired, expired);
    }
    return true;
}

/* A letter that changed before it could be deleted has won: its copy is taken out again. */
static bool move_due_letters(MonthEdit *edit, Error *err)
{
    Db *db = edit->archive->db;
    size_t limit = (size_t)edit->archive->config->archive.file_letters;
    for (Id cursor = {0};;) {
        g_autoptr(Arena) arena = arena_new();
        g_autoptr(GArray) changed = g_array_new(false, false, sizeof(Id));
        DueLetters due;
        if (!due_list(db, edit->order, edit->month, cursor, limit, arena, &due, err))
            return false;
        if (due.count == 0)
            return true;
        if (!merge_in(edit, &due, &cursor, err) ||
            !due_delete(db, edit->order, due, changed, err) ||
            !month_rewrite(edit, &(Rewrite){.dropped = {(Id *)changed->data, changed->len}}, err))
            return false;
    }
}

static bool expire(MonthEdit *edit, Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    AuditEntry entry = AUDIT_ENTRY__INIT;
    entry.actor = edit->order->actor;
    entry.action = "expire";
    entry.count = edit->manifest->letter_count;
    entry.detail = arena_printf(arena, "%s was past the retention", edit->manifest->month);
    edit->audit = &entry;
    bool expired = month_splice(edit, 0, edit->manifest->n_files, NULL, 0, err);
    edit->audit = NULL;
    return expired;
}

static bool run_month(const Archive *archive, const RunOrder *order, const CatalogMonth *month,
                      Error *err)
{
    g_auto(MonthEdit) edit = {0};
    int64_t now_us = 0;
    if (!store_cautious_now(archive->db, &now_us, err) ||
        !month_edit_open(archive, order, month->month, month->unsettled, &edit, err) ||
        (may_have_due_letters(order, month) && !move_due_letters(&edit, err)))
        return false;
    if (has_expired(archive, order, month->month, now_us) && edit.manifest->n_files > 0 &&
        (!month_claim(&edit, err) || !expire(&edit, err)))
        return false;
    return !edit.unsettled || (month_claim(&edit, err) && month_sweep(&edit, err) &&
                               month_reclaim(archive->db, order->lease, month->month, err) &&
                               catalog_settle(archive->db, order->lease, month->month, err));
}

static bool run_months(const Archive *archive, const RunOrder *order, Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    CatalogMonths known;
    if (!manifests_discover(archive, err) || !catalog_months(archive->db, arena, &known, err))
        return false;
    bool all_done = true;
    for (size_t i = 0; i < known.count; i++) {
        const CatalogMonth *month = &known.items[i];
        Error failure;
        if ((!month->has_manifest && !may_have_due_letters(order, month)) ||
            run_month(archive, order, month, &failure))
            continue;
        db_rollback(archive->db);
        error_wrap(&failure, "archiving %s", month_format(arena, month->month));
        if (all_done)
            *err = failure;
        all_done = false;
        if (failure.code == ERROR_CANCELLED)
            break;
    }
    return all_done;
}

/* A job that has yet to end is no failure of a run that is not the erasure's own. */
static bool check_nothing_left(const ErasureReceipt *receipt, bool is_for_erasure, Error *err)
{
    for (size_t i = 0; receipt && i < receipt->n_left; i++)
        if (is_for_erasure || !g_str_equal(receipt->left[i]->kind, LEFT_JOB))
            return error_set(err, ERROR_CONFLICT, "an erasure is not complete: %s",
                             receipt->left[i]->problem);
    return true;
}

bool run_execute(const Archive *archive, const RunOrder *order, RunReceipt *receipt, Error *err)
{
    bool is_for_erasure = !order->automatic && order->handled_before_us == 0;
    bool erasing = false;
    if (!leftovers_take(archive->db, &erasing, err))
        return false;
    if (erasing || is_for_erasure)
        receipt_open(receipt);
    return (!erasing || erasures_complete(archive, order, receipt, err)) &&
           run_months(archive, order, err) &&
           check_nothing_left(receipt->fields, is_for_erasure, err);
}
