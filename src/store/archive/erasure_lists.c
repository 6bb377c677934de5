/* store/archive/erasure_lists.c: the tables erasure_list and erasure_list_letter, and their jobs.
 */
#include "store/archive/erasure_lists.h"

#include "job/pace.h"
#include "protobuf/proto.h"
#include "store/archive/erasure.h"
#include "store/jobs/plans.h"
#include "store/jobs/row.h"
#include "store/jobs/unapproved.h"
#include "store/letters/hashes.h"
#include "store/pg/statement.h"

enum {
    STEP_LETTERS = 1000,
    STEP_BYTES = 16 << 20,
    LEASE_SECONDS = 30,
    RETRY_SECONDS = 5,
};

static bool lock_list(Db *db, Id id, bool is_new, ErasureList *out, Error *err)
{
    g_autoptr(Rows) rows = NULL;
    if (!db_begin(db, err) ||
        !db_query(db, sql_erasure_list_open, DB_VALUES(db_id(id), db_bool(is_new)), &rows, err))
        return false;
    if (!rows_next(rows))
        return error_set(err, ERROR_CONFLICT,
                         "page_token is not that of an erasure under way with this query and "
                         "cutoff: begin again");
    out->id = id;
    out->is_allowed = rows_bool(rows);
    out->job = rows_id(rows);
    out->has_left_some = rows_bool(rows);
    return true;
}

static bool is_closed(const ErasureList *list)
{
    return list->is_allowed || id_is_set(list->job);
}

bool erasure_list_open(Db *db, Id id, bool is_new, ErasureList *out, Error *err)
{
    return lock_list(db, id, is_new, out, err) && db_commit(db, err);
}

bool erasure_list_add(Db *db, ErasureList *list, Letter *const *letters, size_t count,
                      bool has_left_some, Error *err)
{
    if (count == 0 && (!has_left_some || list->has_left_some))
        return true;
    g_autoptr(Arena) arena = arena_new();
    DbTable rows = {.arena = arena};
    for (size_t i = 0; i < count; i++)
        db_table_add(&rows, DB_VALUES(db_id(id_of(letters[i]->id)),
                                      db_int(cause_id_of(letters[i]->cause_id)),
                                      db_int((int64_t)letter__get_packed_size(letters[i]))));
    if (!lock_list(db, list->id, false, list, err))
        return false;
    list->has_left_some |= has_left_some;
    return (count == 0 || is_closed(list) ||
            db_execute(db, sql_erasure_list_add, db_table_values(&rows, DB_VALUES(db_id(list->id))),
                       err)) &&
           (!has_left_some ||
            db_execute(db, sql_erasure_list_note_left, DB_VALUES(db_id(list->id)), err)) &&
           db_commit(db, err);
}

static bool count_letters(Db *db, Id list, Arena *arena, uint64_t *count, Numbers *causes,
                          Error *err)
{
    g_autoptr(Rows) rows = NULL;
    db_set_timeout(db, SORT_TIMEOUT_US);
    if (!db_query(db, sql_erasure_list_count, DB_VALUES(db_id(list)), &rows, err))
        return false;
    rows_next(rows);
    *count = (uint64_t)rows_int(rows);
    causes->items = rows_ints(rows, arena, &causes->count);
    return true;
}

static bool start_job(Db *db, Id id, const ErasureRequest *request, uint64_t total, Numbers causes,
                      Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    Job *job = PROTO_NEW(arena, job);
    job->erasure = true;
    job->actor = request->start.actor;
    job->note = request->start.note;
    job->query = request->query;
    job->total = total;
    JobRecord record = {.id = id, .job = job, .to_broker = "", .to_queue = ""};
    return pace_resolve(arena, NULL, &job->pace, err) &&
           job_create(db, &record, PROTO_NEW(arena, repair), causes, HOUR_US, err) &&
           job_command(db, id, &request->start, arena, &job, err);
}

bool erasure_list_close(Db *db, ErasureList *list, const ErasureRequest *request, Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    const JobOrder *start = &request->start;
    Weight weight = {0};
    Weight recent;
    Numbers causes;
    if (!lock_list(db, list->id, false, list, err))
        return false;
    if (is_closed(list))
        return db_commit(db, err);
    if (!count_letters(db, list->id, arena, &weight.letters, &causes, err) ||
        !unapproved_lock(db, err) ||
        !unapproved_sum(db, start->policy, start->person, true, &recent, err))
        return false;
    const char *reason = approval_reason(arena, start->policy, true, &weight, &recent);
    if (reason && !request->may_wait)
        return erasure_list_delete(db, list->id, err) && db_commit(db, err) &&
               error_set(err, ERROR_CONFLICT,
                         "nothing was erased, because it needs approval: %s. Set may_wait, or use "
                         "a newer dlo erase",
                         reason);
    Id id = id_new(clock_now_us());
    list->is_allowed = !reason;
    list->job = reason ? id : (Id){0};
    return (reason ? start_job(db, id, request, weight.letters, causes, err)
                   : unapproved_add(db, id, start->person, true, &weight, 0, err)) &&
           db_execute(db, sql_erasure_list_close, DB_VALUES(db_id(list->id), db_id(list->job)),
                      err) &&
           db_commit(db, err);
}

bool erasure_list_next(Db *db, Id list, Arena *arena, IdList *out, Error *err)
{
    g_autoptr(Rows) rows = NULL;
    if (!db_query(db, sql_erasure_list_next,
                  DB_VALUES(db_id(list), db_int(STEP_LETTERS), db_int(STEP_BYTES)), &rows, err))
        return false;
    rows_next(rows);
    out->items = rows_ids(rows, arena, &out->count);
    return true;
}

static bool strike(Db *db, Id list, IdList letters, Rows **struck, Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    return db_query(db, sql_erasure_list_strike,
                    DB_VALUES(db_id(list), db_ids(arena, letters.items, letters.count)), struck,
                    err);
}

bool erasure_list_strike(Db *db, Id list, IdList letters, Error *err)
{
    g_autoptr(Rows) struck = NULL;
    return strike(db, list, letters, &struck, err);
}

bool erasure_list_delete(Db *db, Id list, Error *err)
{
    return db_execute(db, sql_erasure_list_delete, DB_VALUES(db_id(list)), err);
}

bool erasure_lists_sweep(Db *db, Error *err)
{
    return db_execute(db, sql_erasure_lists_sweep, DB_NO_VALUES, err);
}

bool erasure_job_take(Db *db, ErasureList *out, Error *err)
{
    g_autoptr(Rows) rows = NULL;
    if (!db_query_durably(db, sql_erasure_job_take, DB_VALUES(db_real(LEASE_SECONDS)), &rows, err))
        return false;
    *out = (ErasureList){0};
    if (rows_next(rows)) {
        out->job = rows_id(rows);
        out->id = rows_id(rows);
        out->has_left_some = rows_bool(rows);
    }
    return true;
}

static bool queue_run(Db *db, const ErasureList *list, Job *job, Arena *arena, Error *err)
{
    RunOrder order = {.id = id_new(clock_now_us()), .actor = job->actor, .note = ""};
    const char *failure = NULL;
    if (list->has_left_some)
        failure = "an erasure is not complete: it could not search everything";
    if (job->failed > 0)
        failure = arena_printf(
            arena, "an erasure is not complete: dlo jobs show %s lists the letters that it left",
            job->id);
    job->erasure_run_id = id_format(arena, order.id);
    return run_add_for_erasure(db, &order, failure, err);
}

bool erasure_job_advance(Db *db, const ErasureList *list, IdList letters,
                         const char *const *problems, Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(Rows) struck = NULL;
    JobRecord record;
    if (!db_begin(db, err) || !job_lock(db, list->job, arena, &record, err) ||
        !strike(db, list->id, letters, &struck, err))
        return false;
    Job *job = record.job;
    DbTable failures = {.arena = arena};
    while (rows_next(struck)) {
        Id letter = rows_id(struck);
        const char *problem =
            problems[id_set_seek((IdSet){(Id *)letters.items, letters.count}, letter)];
        if (rows_bool(struck)) {
            job->published++;
        } else if (problem) {
            job->failed++;
            db_table_add(&failures,
                         DB_VALUES(db_id(list->job), db_id(letter),
                                   db_int(FAILURE_KIND__FAILURE_KIND_FAILED), db_text(problem)));
        } else {
            job->skipped++;
        }
    }
    bool ends = !job->end_time && job_pending(job) == 0;
    return db_execute_table(db, sql_job_failures_add, &failures, err) &&
           (!ends || queue_run(db, list, job, arena, err)) && job_save(db, &record, arena, err) &&
           db_commit(db, err);
}

bool erasure_job_release(Db *db, Id job, const char *problem, Error *err)
{
    db_rollback(db);
    return db_execute(db, sql_erasure_job_release,
                      DB_VALUES(db_id(job), db_real(problem ? RETRY_SECONDS : 0),
                                db_text(problem ? problem : "")),
                      err);
}
