/* archive/erasure.c: the order of the steps, none of which an archive out of reach may stop. */
#include "archive/erasure.h"

#include "archive/erased_words.h"
#include "archive/format/manifest.h"
#include "archive/rewrite.h"
#include "archive/tombstones.h"
#include "base/clock.h"
#include "store/archive/catalog.h"
#include "store/archive/erasure_leftovers.h"

enum {
    ERASED_AT_ONCE = 100000
};

/* False only when the run itself must end. */
static bool leave(const Archive *archive, const char *name, RunReceipt *receipt, const Error *err)
{
    db_rollback(archive->db);
    if (err->code == ERROR_CANCELLED)
        return false;
    receipt_add_left(receipt, LEFT_ARCHIVE, name, err->message);
    return true;
}

static bool clear_month(const Archive *archive, const RunOrder *order, const CatalogMonth *month,
                        Rewrite rewrite, Error *err)
{
    g_auto(MonthEdit) edit = {0};
    Id from = id_floor(month_start_us(month->month));
    Id to = id_floor(month_start_us(month->month + 1));
    if (!month_edit_open(archive, order, month->month, month->unsettled, &edit, err))
        return false;
    for (bool more = true; more; rewrite.censor = NULL) {
        g_autoptr(Arena) arena = arena_new();
        if (!leftovers_list(archive->db, from, to, ERASED_AT_ONCE, arena, &rewrite.dropped, err) ||
            !month_rewrite(&edit, &rewrite, err))
            return false;
        more = rewrite.dropped.count == ERASED_AT_ONCE;
        from = more ? rewrite.dropped.items[ERASED_AT_ONCE - 1] : from;
    }
    /* The files that were replaced, by this run or a lost one, still hold the letters. */
    return !edit.unsettled || (month_claim(&edit, err) && month_sweep(&edit, err));
}

static bool clear_archive(const Archive *archive, const RunOrder *order, const Censor *censor,
                          RunReceipt *receipt, Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    CatalogMonths known;
    if (!tombstones_publish(archive, err) || !manifests_discover(archive, err)) {
        if (!leave(archive, "", receipt, err))
            return false;
        if (err->code != ERROR_CORRUPT)
            return true;
    }
    if (!catalog_months(archive->db, arena, &known, err))
        return false;
    for (const CatalogMonth *month = known.items; month < known.items + known.count; month++) {
        if (!month->has_manifest ||
            clear_month(archive, order, month, (Rewrite){.censor = censor, .receipt = receipt},
                        err))
            continue;
        const char *name = arena_printf(arena, "month=%s", month_format(arena, month->month));
        error_wrap(err, "%s", name);
        if (!leave(archive, name, receipt, err))
            return false;
    }
    return true;
}

/* Causes go first, so that what is left of them shows. Jobs come before the audit log, to which a
 * cancellation copies a query; and the archive before timelines, which a restore copies from it. */
bool erasures_complete(const Archive *archive, const RunOrder *order, RunReceipt *receipt,
                       Error *err)
{
    Db *db = archive->db;
    g_autoptr(ErasedWords) words = erased_words_new(archive, receipt);
    if (!leftovers_clear(db, archive->config, receipt, err) || !erased_words_find(words, err))
        return false;
    Censor censor = erased_words_censor(words);
    bool are_quoted = !erased_words_are_none(words);
    return quotes_clear_jobs(db, &censor, order->actor, receipt, err) &&
           quotes_clear_texts(db, &censor, receipt, err) &&
           clear_archive(archive, order, are_quoted ? &censor : NULL, receipt, err) &&
           (!are_quoted || quotes_clear_timelines(db, &censor, receipt, err)) &&
           (receipt->fields->n_left > 0 || leftovers_forget(db, order->lease, err));
}
