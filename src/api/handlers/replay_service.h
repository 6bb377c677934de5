/* api/handlers/replay_service.h: the handlers of dlo.v1.ReplayService. */
#pragma once
#include "api/call.h"
#include "dlo/v1/replay_service.pb-c.h"

MUST_USE bool handle_plan_replay(Call *call, Error *err);
MUST_USE bool handle_start_replay(Call *call, Error *err);
MUST_USE bool handle_get_job(Call *call, Error *err);
MUST_USE bool handle_list_jobs(Call *call, Error *err);
MUST_USE bool handle_list_job_failures(Call *call, Error *err);
MUST_USE bool handle_pause_job(Call *call, Error *err);
MUST_USE bool handle_resume_job(Call *call, Error *err);
MUST_USE bool handle_cancel_job(Call *call, Error *err);
MUST_USE bool handle_set_job_rate(Call *call, Error *err);
