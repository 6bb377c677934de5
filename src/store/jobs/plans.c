/* store/jobs/plans.c: PostgreSQL sorts a plan's letters, so that its size costs dlo no memory. */
#include "store/jobs/plans.h"

#include "protobuf/proto.h"
#include "store/letters/hashes.h"
#include "store/pg/statement.h"

bool plan_add(Db *db, Id job, const Candidate *candidates, size_t count, Error *err)
{
    g_autoptr(GByteArray) rows = g_byte_array_new();
    for (const Candidate *each = candidates; each < candidates + count; each++)
        db_copy_add(rows,
                    DB_VALUES(db_id(job), db_id(each->letter), db_int(each->cause),
                              db_int4((int32_t)each->revision), db_int4((int32_t)each->target),
                              db_int2(each->repair), db_if(each->in_lane, db_int(each->lane)),
                              db_if(each->in_lane, db_int(each->lane_offset)),
                              db_id(each->values.offset), db_id(each->values.content),
                              db_id(each->values.value), db_bool(each->is_precedent),
                              db_int4((int32_t)each->redirect),
                              db_if(each->is_ordered, db_int(each->place.account)),
                              db_if(each->is_ordered, db_bytes(each->place.key)),
                              db_bool(each->is_left_out), db_text(each->amount),
                              db_bool(each->is_unsummed)));
    return db_copy(db, sql_plan_add, rows, err);
}

bool letters_sent_to(Db *db, Target *const *targets, size_t count, SentCursor *cursor, size_t limit,
                     Arena *arena, SentLetter **out, size_t *found, Error *err)
{
    g_autoptr(Rows) rows = NULL;
    db_set_timeout(db, SORT_TIMEOUT_US);
    if (!db_query(db, sql_plan_sent_letters,
                  DB_VALUES(db_ints(arena, target_hashes(arena, targets, count), count),
                            db_bound(cursor->job), db_bound(cursor->letter),
                            db_int((int64_t)limit)),
                  &rows, err))
        return false;
    *found = rows_count(rows);
    *out = ARENA_NEW(arena, SentLetter, *found);
    for (SentLetter *sent = *out; rows_next(rows); sent++) {
        cursor->job = rows_id(rows);
        cursor->letter = sent->letter = rows_id(rows);
        sent->target = (uint32_t)rows_int(rows);
    }
    return true;
}

bool deleted_letters_sent_to(Db *db, Target *const *targets, size_t count, uint64_t *out,
                             Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(Rows) rows = NULL;
    if (!db_query(db, sql_plan_deleted_sends,
                  DB_VALUES(db_ints(arena, target_hashes(arena, targets, count), count)), &rows,
                  err))
        return false;
    *out = rows_next(rows) ? (uint64_t)rows_int(rows) : 0;
    return true;
}

bool plan_clear(Db *db, Id job, Error *err)
{
    return db_execute(db, sql_plan_clear, DB_VALUES(db_id(job)), err);
}

bool plan_overlaps(Db *db, Id job, const Numbers *origins, Arena *arena, PlanOverlaps *out,
                   Error *err)
{
    g_autoptr(Rows) rows = NULL;
    db_set_timeout(db, SORT_TIMEOUT_US);
    if (!db_query(db, sql_plan_overlaps, DB_VALUES(db_id(job), db_numbers(arena, origins)), &rows,
                  err))
        return false;
    *out = (PlanOverlaps){ARENA_NEW(arena, PlanOverlap, rows_count(rows)), 0};
    while (rows_next(rows)) {
        JobRecord other;
        if (!job_get(db, rows_id(rows), arena, &other, err))
            return false;
        uint64_t count = (uint64_t)rows_int(rows);
        if (!other.job->copy)
            out->items[out->count++] = (PlanOverlap){other.job, count, rows_bool(rows)};
    }
    return true;
}

bool plan_freeze(Db *db, Id job, PlanRules rules, Arena *arena, PlanGroup **groups, size_t *count,
                 Error *err)
{
    int64_t limit = rules.limit == 0 || rules.limit > INT64_MAX ? INT64_MAX : (int64_t)rules.limit;
    g_autoptr(Rows) rows = NULL;
    db_set_timeout(db, SORT_TIMEOUT_US);
    if ((rules.once_per != ONCE_PER_NOTHING &&
         !db_execute(db, sql_plan_drop_own_precedents, DB_VALUES(db_id(job)), err)) ||
        !db_query(db, sql_plan_freeze,
                  DB_VALUES(db_id(job), db_bool(rules.once_per == ONCE_PER_MESSAGE), db_int(limit),
                            db_bool(rules.dry_run), db_int(rules.chunk_letters),
                            db_bool(rules.has_offsets), db_bool(rules.once_per != ONCE_PER_NOTHING),
                            db_bool(rules.has_lanes), db_bool(rules.is_ordered),
                            db_numbers(arena, &rules.skipping)),
                  &rows, err) ||
        !plan_clear(db, job, err))
        return false;
    *count = rows_count(rows);
    *groups = ARENA_NEW(arena, PlanGroup, *count);
    for (PlanGroup *group = *groups; rows_next(rows); group++) {
        group->target = (uint32_t)rows_int(rows);
        group->cause = rows_int(rows);
        group->repair = (int)rows_int(rows);
        group->twin = rows_bool(rows);
        group->repeat = rows_bool(rows);
        group->past_limit = rows_bool(rows);
        group->count = (uint64_t)rows_int(rows);
        group->redirect = (uint32_t)rows_int(rows);
        if (!sum_restore(rows_text(rows, arena), &group->amount))
            return error_set(err, ERROR_INTERNAL, "the sum of a plan is not a number");
        group->unsummed = (uint64_t)rows_int(rows);
        group->skipped = (uint64_t)rows_int(rows);
    }
    return true;
}

static bool set_weight(Db *db, const JobRecord *record, Arena *arena, Error *err)
{
    const Weight *weight = &record->weight;
    return db_execute(db, sql_job_weight_set,
                      DB_VALUES(db_id(record->id),
                                db_ints(arena, record->authors.items, record->authors.count),
                                db_text(weight->sum_field ? weight->sum_field : ""),
                                db_text(sum_format(arena, &weight->amount)),
                                db_int((int64_t)weight->unsummed), db_bool(record->job->erasure)),
                      err);
}

bool job_create(Db *db, const JobRecord *record, const Repair *repair, Numbers causes,
                int64_t lifetime_us, Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    const Job *job = record->job;
    Job summary = JOB__INIT;
    summary.targets = job->targets;
    summary.n_targets = job->n_targets;
    summary.redirects = job->redirects;
    summary.n_redirects = job->n_redirects;
    summary.repair = job->repair;
    summary.include = job->include;
    summary.n_include = job->n_include;
    summary.once_per = job->once_per;
    summary.return_to_source = job->return_to_source;
    summary.copy = job->copy;
    summary.order_by = job->order_by;
    summary.per = job->per;
    summary.held_back_by_plan = job->held_back_by_plan;
    int64_t start_us = job->start_time ? timestamp_to_us(job->start_time) : 0;
    DbArray *brokers = db_array_new(arena, db_text(""));
    DbArray *queues = db_array_new(arena, db_text(""));
    for (size_t i = 0; i < job->n_targets; i++) {
        db_array_add(brokers, db_text(job->targets[i]->broker));
        db_array_add(queues, db_text(job->targets[i]->queue));
    }
    const int64_t *targets = target_hashes(arena, job->targets, job->n_targets);
    return db_execute(db, sql_job_create,
                      DB_VALUES(db_id(record->id), db_int(JOB_STATE__JOB_STATE_PLANNED),
                                db_text(job->actor), db_text(job->note), db_text(job->query),
                                db_bytes(proto_pack(arena, &summary)), db_text(record->to_broker),
                                db_text(record->to_queue), db_bytes(proto_pack(arena, repair)),
                                db_bytes(proto_pack(arena, job->pace)), db_int((int64_t)job->total),
                                db_int(record->delay_us), db_if(start_us != 0, db_time(start_us)),
                                db_real((double)lifetime_us / (double)SECOND_US),
                                db_numbers(arena, &causes), db_ints(arena, targets, job->n_targets),
                                db_array(brokers), db_array(queues)),
                      err) &&
           set_weight(db, record, arena, err) &&
           (job->copy || db_execute(db, sql_job_plan_record, DB_VALUES(db_id(record->id)), err));
}
