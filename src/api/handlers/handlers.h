/* api/handlers/handlers.h: a handler for each method. They only translate between a Call and the
 * modules that do the work. */
#pragma once
#include "api/call.h"
#include "dlo/v1/access_service.pb-c.h"
#include "dlo/v1/archive_service.pb-c.h"
#include "dlo/v1/dead_letter_service.pb-c.h"
#include "dlo/v1/dialect_service.pb-c.h"
#include "dlo/v1/explain_service.pb-c.h"
#include "dlo/v1/replay_service.pb-c.h"
#include "dlo/v1/status_service.pb-c.h"
#include "dlo/v1/totals_service.pb-c.h"
#include "dlo/v1/trend_service.pb-c.h"
#include "dlo/v1/watch_service.pb-c.h"

void start_report_dead_letter(Call *call);
void start_report_dead_letters(Call *call);

MUST_USE bool handle_get_letter(Call *call, Error *err);
MUST_USE bool handle_search_letters(Call *call, Error *err);
MUST_USE bool handle_count_letters(Call *call, Error *err);
MUST_USE bool handle_suggest_queries(Call *call, Error *err);
MUST_USE bool handle_list_totals(Call *call, Error *err);
MUST_USE bool handle_export_letters(Call *call, Error *err);
MUST_USE bool handle_search_archive(Call *call, Error *err);
MUST_USE bool handle_list_causes(Call *call, Error *err);
MUST_USE bool handle_explain_letters(Call *call, Error *err);
MUST_USE bool handle_get_trends(Call *call, Error *err);
MUST_USE bool handle_import_letters(Call *call, Error *err);
MUST_USE bool handle_restore_letters(Call *call, Error *err);
MUST_USE bool handle_erase_letters(Call *call, Error *err);
MUST_USE bool handle_regroup_letters(Call *call, Error *err);
MUST_USE bool handle_discard_letters(Call *call, Error *err);
MUST_USE bool handle_reopen_letters(Call *call, Error *err);
MUST_USE bool handle_undo_discard(Call *call, Error *err);
MUST_USE bool handle_parse_value_file(Call *call, Error *err);
MUST_USE bool handle_confirm_letters(Call *call, Error *err);
MUST_USE bool handle_confirm_replays(Call *call, Error *err);
MUST_USE bool handle_update_cause(Call *call, Error *err);
MUST_USE bool handle_list_audit_entries(Call *call, Error *err);
MUST_USE bool handle_list_audit_actions(Call *call, Error *err);

MUST_USE bool handle_plan_replay(Call *call, Error *err);
MUST_USE bool handle_start_replay(Call *call, Error *err);
MUST_USE bool handle_pause_job(Call *call, Error *err);
MUST_USE bool handle_resume_job(Call *call, Error *err);
MUST_USE bool handle_cancel_job(Call *call, Error *err);
MUST_USE bool handle_set_job_rate(Call *call, Error *err);
MUST_USE bool handle_approve_job(Call *call, Error *err);
MUST_USE bool handle_reject_job(Call *call, Error *err);
MUST_USE bool handle_get_job(Call *call, Error *err);
MUST_USE bool handle_get_job_balance(Call *call, Error *err);
MUST_USE bool handle_list_jobs(Call *call, Error *err);
MUST_USE bool handle_list_job_failures(Call *call, Error *err);
MUST_USE bool handle_test_dialects(Call *call, Error *err);

MUST_USE bool handle_list_archived_months(Call *call, Error *err);
MUST_USE bool handle_run_archive(Call *call, Error *err);
MUST_USE bool handle_get_archive_run(Call *call, Error *err);
MUST_USE bool handle_verify_archive(Call *call, Error *err);

MUST_USE bool handle_get_caller(Call *call, Error *err);
MUST_USE bool handle_get_status(Call *call, Error *err);
MUST_USE bool handle_list_drains(Call *call, Error *err);
MUST_USE bool handle_list_rules(Call *call, Error *err);
MUST_USE bool handle_test_rules(Call *call, Error *err);
