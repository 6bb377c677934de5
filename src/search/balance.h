/* search/balance.h: accounting for every letter of a job's plan. */
#pragma once
#include "search/reader.h"

/* One page, for the job that the request names. The last has it, with its balance. */
MUST_USE bool balance_of_job(Reader *reader, Job *job, const GetJobBalanceRequest *request,
                             GetJobBalanceResponse *out, Error *err);
