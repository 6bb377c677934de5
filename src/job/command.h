/* job/command.h: what an operator's order does to a job. Pure. */
#pragma once
#include "base/error.h"
#include "job/job.h"

typedef enum {
    JOB_START,
    JOB_PAUSE,
    JOB_RESUME,
    JOB_CANCEL,
    JOB_SET_RATE,
} JobVerb;

typedef struct {
    JobVerb verb;
    const char *actor;
    const char *note;
    Pace *pace;  /* For JOB_START: takes the place of the plan's, unless it is NULL. */
    double rate; /* For JOB_SET_RATE. */
} JobOrder;

/* What the store must do beside saving the job. */
typedef struct {
    const char *action; /* For the audit log, or NULL for no entry. */
    const char *note;
    const char *detail;
    bool drops_pending; /* The letters that are not in flight are to be counted as cancelled. */
} JobEffects;

/* An order that was already carried out changes nothing; one that the job's state forbids is
 * ERROR_CONFLICT. */
MUST_USE bool job_apply_order(JobRecord *record, const JobOrder *order, Arena *arena,
                              JobEffects *out, Error *err);
