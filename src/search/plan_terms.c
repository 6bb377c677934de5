/* search/plan_terms.c: looks up the job of each `plan:`. */
#include "search/plan_terms.h"

#include "store/jobs/jobs.h"

static bool check_job(Db *db, Id id, const Numbers *origins, Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    JobRecord record;
    if (!job_get_within(db, id, origins, arena, &record, err))
        return err->code == ERROR_NOT_FOUND &&
               error_set(err, ERROR_INVALID, "plan:%s names no job; dlo jobs lists them",
                         id_format(arena, id));
    if (record.job->erasure)
        return error_set(err, ERROR_INVALID, "plan:%s names an erasure: search by its query",
                         record.job->id);
    return !record.job->copy ||
           error_set(err, ERROR_INVALID,
                     "plan:%s names a job that sends copies, which has no balance", record.job->id);
}

bool plan_terms_need_check(const Query *query)
{
    for (size_t i = 0; i < query->term_count; i++)
        if (query->terms[i].kind == TERM_PLAN)
            return true;
    return false;
}

bool plan_terms_check(Db *db, const Query *query, const Numbers *origins, Error *err)
{
    for (const Term *term = query->terms; term != query_terms_end(query); term++)
        for (size_t i = 0; term->kind == TERM_PLAN && i < term->value_count; i++)
            if (!check_job(db, term->values[i].id, origins, err))
                return false;
    return true;
}
