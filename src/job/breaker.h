/* job/breaker.h: whether so much of what a job sent has failed that it must pause. Pure. */
#pragma once
#include "job/job.h"

/* For the letters that it sent since `since`. `rise` is how many more failures its targets had
 * than they have anyway, without those known to be second deaths. */
SafeguardDecision breaker_judge(Arena *arena, const Job *job, JobMark since, uint64_t rise);

/* A consumer may lag far behind the job, so the latest deaths are also set against the letters that
 * were sent along with them. This many deaths within a stretch are too many; 0 if it cannot be. */
enum {
    STRETCH_LETTERS = 1000
};
uint64_t breaker_deaths_in_stretch(const JobRecord *record);
/* `spread` is how many of the job's letters lie between those that died. */
SafeguardDecision breaker_judge_stretch(Arena *arena, const JobRecord *record, uint64_t spread);

/* The pause for that many failures. */
SafeguardDecision pause_for_deaths(Arena *arena, const Job *job, const char *letters, uint64_t died,
                                   uint64_t rise);
