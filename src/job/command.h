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
    JOB_APPROVE,
    JOB_REJECT,
    JOB_EXPIRE, /* dlo's own order. It changes nothing before the job's time is up. */
} JobVerb;

typedef struct {
    JobVerb verb;
    const char *actor;
    const char *note;
    Pace *pace;     /* For JOB_START: takes the place of the plan's, unless it is NULL. */
    double rate;    /* For JOB_SET_RATE. */
    Numbers person; /* The actor's keys. */
    bool may_erase;
    /* For JOB_START. NULL for a rule, which counts as approved. */
    const ApprovalPolicy *policy;
    Weight recent; /* As for approval_reason. The store fills it in. */
} JobOrder;

/* What the store must do beside saving the job. */
typedef struct {
    const char *action; /* For the audit log, or NULL for no entry. */
    const char *note;
    const char *detail;
    bool drops_pending; /* The letters that are not in flight are to be counted as cancelled. */
    bool
        is_unapproved; /* It has started without approval, and counts towards its actor's limits. */
    bool calls_approvers;
    /* It was approved: the detail of a second entry, which its actor's start would have had. */
    const char *replay_detail;
} JobEffects;

/* An order that was already carried out changes nothing; one that the job's state forbids is
 * ERROR_CONFLICT, and one that is not this person's to give ERROR_FORBIDDEN. */
MUST_USE bool job_apply_order(JobRecord *record, const JobOrder *order, Arena *arena,
                              JobEffects *out, Error *err);
