/* store/archive/erasure_jobs.c: what an erasure does to plans and jobs that have not ended. */
#include "store/archive/erasure_quotes.h"

#include "store/jobs/row.h"
#include "store/pg/statement.h"

#include <inttypes.h>

typedef struct {
    Id id;
    uint64_t pending;
    uint64_t erased; /* Of the pending. */
    bool repair_must_go;
    bool note_must_go;
} Touched;

/* Its owner reads the reason in the job, and in the refusal to start it. */
static bool cancel_plan(Db *db, Id id, const char *actor, Arena *arena, Error *err)
{
    static const char reason[] = "an erasure cancelled it, because its repair held erased data";
    Job *job = NULL;
    return job_command(db, id, &(JobOrder){.verb = JOB_CANCEL, .actor = actor, .note = ""}, arena,
                       &job, err) &&
           job_audit(db, job, actor, "cancel", "", reason, err) &&
           db_execute(db, sql_erasure_job_detail, DB_VALUES(db_id(id), db_text(reason)), err);
}

static bool settle(Db *db, const Touched *touched, const char *actor, RunReceipt *receipt,
                   Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    JobRecord record;
    if (!db_begin(db, err) || !job_lock(db, touched->id, arena, &record, err)) {
        db_rollback(db);
        return err->code == ERROR_NOT_FOUND;
    }
    const Job *job = record.job;
    bool is_plan = job_is_unbegun(job);
    bool cancels = is_plan && touched->repair_must_go;
    const char *skips = arena_printf(
        arena, "an erasure took %" PRIu64 " of its letters, which it will skip", touched->erased);
    if ((cancels && !cancel_plan(db, touched->id, actor, arena, err)) ||
        (is_plan && !cancels && touched->erased > 0 &&
         !db_execute(db, sql_erasure_job_detail, DB_VALUES(db_id(touched->id), db_text(skips)),
                     err)) ||
        !db_commit(db, err))
        return false;

    if (cancels || touched->erased > 0) {
        ErasureJob *told = PROTO_NEW(receipt->arena, erasure_job);
        told->id = arena_strdup(receipt->arena, job->id);
        told->actor = arena_strdup(receipt->arena, job->actor);
        told->erased_count = touched->erased;
        told->cancelled = cancels;
        ARENA_APPEND(receipt->arena, receipt->fields->jobs, receipt->fields->n_jobs, told);
    }
    bool keeps_repair = touched->repair_must_go && !is_plan && !job->end_time;
    if (keeps_repair || (touched->note_must_go && job->state == JOB_STATE__JOB_STATE_RUNNING))
        receipt_add_left(receipt, LEFT_JOB, job->id,
                         arena_printf(arena,
                                      "the %s of %s's job %s holds erased data: let the job end, "
                                      "or run dlo jobs cancel %s",
                                      keeps_repair ? "repair" : "note", job->actor, job->id,
                                      job->id));
    return true;
}

static bool examine(Db *db, const Censor *censor, Touched *touched, Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    JobRecord record;
    Repair *repair = NULL;
    if (!job_get(db, touched->id, arena, &record, err) ||
        !job_get_repair(db, touched->id, arena, &repair, err))
        return err->code == ERROR_NOT_FOUND;
    /* New values for a customer's letters are the customer's too, though no letter has them. */
    bool has_values = repair->body_value_case || *repair->patch || repair->n_set_headers > 0;
    bool is_only_for_erased = touched->erased > 0 && touched->erased == touched->pending;
    touched->repair_must_go =
        censor_finds_in_repair(censor, repair) || (has_values && is_only_for_erased);
    touched->note_must_go =
        censor_text(censor, CENSOR_FREE_TEXT, arena, record.job->note) != record.job->note;
    return true;
}

bool quotes_clear_jobs(Db *db, const Censor *censor, const char *actor, RunReceipt *receipt,
                       Error *err)
{
    g_autoptr(Rows) jobs = NULL;
    if (!db_query(db, sql_erasure_jobs, DB_NO_VALUES, &jobs, err))
        return false;
    while (rows_next(jobs)) {
        Touched touched = {.id = rows_id(jobs)};
        touched.pending = (uint64_t)rows_int(jobs);
        touched.erased = (uint64_t)rows_int(jobs);
        if (!examine(db, censor, &touched, err))
            return false;
        if (receipt && (touched.erased > 0 || touched.repair_must_go || touched.note_must_go) &&
            !settle(db, &touched, actor, receipt, err))
            return false;
    }
    return true;
}
