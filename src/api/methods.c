/* api/methods.c: a row for each RPC in proto/dlo. */
#include "api/methods.h"

#include "api/handlers/handlers.h"

#define ACCESS &access_service__descriptor
#define ARCHIVE &archive_service__descriptor
#define DIALECTS &dialect_service__descriptor
#define EXPLAIN &explain_service__descriptor
#define LETTERS &dead_letter_service__descriptor
#define REPLAY &replay_service__descriptor
#define STATUS &status_service__descriptor
#define TOTALS &totals_service__descriptor
#define TRENDS &trend_service__descriptor
#define WATCH &watch_service__descriptor

const Method api_methods[] = {
    {LETTERS, "ReportDeadLetter", ROLE_REPORTER, WITHIN_TEAMS, .start = start_report_dead_letter},
    {LETTERS, "ReportDeadLetters", ROLE_REPORTER, WITHIN_TEAMS, .start = start_report_dead_letters},
    {LETTERS, "GetLetter", ROLE_VIEWER, WITHIN_TEAMS | KEEPS_MASKS | READS,
     .handle = handle_get_letter},
    {LETTERS, "SearchLetters", ROLE_VIEWER, WITHIN_TEAMS | KEEPS_MASKS | READS,
     .handle = handle_search_letters},
    {LETTERS, "CountLetters", ROLE_VIEWER, WITHIN_TEAMS | KEEPS_MASKS,
     .handle = handle_count_letters},
    {LETTERS, "SuggestQueries", ROLE_SUPPORT, WITHIN_TEAMS | KEEPS_MASKS,
     .handle = handle_suggest_queries},
    {LETTERS, "ListCauses", ROLE_VIEWER, WITHIN_TEAMS | KEEPS_MASKS | READS,
     .handle = handle_list_causes},
    {LETTERS, "UpdateCause", ROLE_OPERATOR, WITHIN_TEAMS, .handle = handle_update_cause},
    {LETTERS, "RegroupLetters", ROLE_OPERATOR, WITHIN_TEAMS, .handle = handle_regroup_letters},
    {LETTERS, "DiscardLetters", ROLE_OPERATOR, WITHIN_TEAMS, .handle = handle_discard_letters},
    {LETTERS, "UndoDiscard", ROLE_OPERATOR, WITHIN_TEAMS, .handle = handle_undo_discard},
    {LETTERS, "ReopenLetters", ROLE_OPERATOR, WITHIN_TEAMS, .handle = handle_reopen_letters},
    {LETTERS, "ConfirmLetters", ROLE_OPERATOR, WITHIN_TEAMS, .handle = handle_confirm_letters},
    {LETTERS, "ParseValueFile", ROLE_OPERATOR, WITHIN_TEAMS, .handle = handle_parse_value_file},
    {LETTERS, "ListAuditEntries", ROLE_OPERATOR, WITHIN_TEAMS, .handle = handle_list_audit_entries},
    {LETTERS, "ListAuditActions", ROLE_OPERATOR, WITHIN_TEAMS, .handle = handle_list_audit_actions},
    {REPLAY, "PlanReplay", ROLE_OPERATOR, WITHIN_TEAMS | READS, .handle = handle_plan_replay},
    {REPLAY, "StartReplay", ROLE_OPERATOR, WITHIN_TEAMS, .handle = handle_start_replay},
    {REPLAY, "GetJob", ROLE_VIEWER, WITHIN_TEAMS, .handle = handle_get_job},
    {REPLAY, "GetJobBalance", ROLE_VIEWER, WITHIN_TEAMS | READS, .handle = handle_get_job_balance},
    {REPLAY, "ListJobs", ROLE_VIEWER, WITHIN_TEAMS, .handle = handle_list_jobs},
    {REPLAY, "ListJobFailures", ROLE_OPERATOR, WITHIN_TEAMS, .handle = handle_list_job_failures},
    {REPLAY, "PauseJob", ROLE_OPERATOR, WITHIN_TEAMS, .handle = handle_pause_job},
    {REPLAY, "ResumeJob", ROLE_OPERATOR, WITHIN_TEAMS, .handle = handle_resume_job},
    {REPLAY, "CancelJob", ROLE_OPERATOR, WITHIN_TEAMS, .handle = handle_cancel_job},
    {REPLAY, "SetJobRate", ROLE_OPERATOR, WITHIN_TEAMS, .handle = handle_set_job_rate},
    {REPLAY, "ApproveJob", ROLE_OPERATOR, WITHIN_TEAMS, .handle = handle_approve_job},
    {REPLAY, "RejectJob", ROLE_OPERATOR, WITHIN_TEAMS, .handle = handle_reject_job},
    {REPLAY, "ConfirmReplays", ROLE_REPORTER, WITHIN_TEAMS, .handle = handle_confirm_replays},
    {ARCHIVE, "ListArchivedMonths", ROLE_VIEWER, WITHIN_TEAMS,
     .handle = handle_list_archived_months},
    {ARCHIVE, "RunArchive", ROLE_ADMIN, WHOLE_STORE, .handle = handle_run_archive},
    {ARCHIVE, "GetArchiveRun", ROLE_OPERATOR, WITHIN_TEAMS, .handle = handle_get_archive_run},
    {ARCHIVE, "VerifyArchive", ROLE_OPERATOR, WHOLE_STORE, .handle = handle_verify_archive},
    {ARCHIVE, "SearchArchive", ROLE_SUPPORT, WITHIN_TEAMS | KEEPS_MASKS | READS,
     .handle = handle_search_archive},
    {ARCHIVE, "RestoreLetters", ROLE_ADMIN, WITHIN_TEAMS, .handle = handle_restore_letters},
    {ARCHIVE, "ExportLetters", ROLE_OPERATOR, WITHIN_TEAMS | EXPORTS,
     .handle = handle_export_letters},
    {ARCHIVE, "ImportLetters", ROLE_ADMIN, WHOLE_STORE, .handle = handle_import_letters},
    {ARCHIVE, "EraseLetters", ROLE_ADMIN, WITHIN_TEAMS, .handle = handle_erase_letters},
    {STATUS, "GetStatus", ROLE_VIEWER, WITHIN_TEAMS, .handle = handle_get_status},
    {STATUS, "ListDrains", ROLE_VIEWER, WITHIN_TEAMS, .handle = handle_list_drains},
    {WATCH, "ListRules", ROLE_VIEWER, WITHIN_TEAMS, .handle = handle_list_rules},
    {WATCH, "TestRules", ROLE_OPERATOR, WITHIN_TEAMS, .handle = handle_test_rules},
    {DIALECTS, "TestDialects", ROLE_OPERATOR, WITHIN_TEAMS | READS, .handle = handle_test_dialects},
    {EXPLAIN, "ExplainLetters", ROLE_SUPPORT, WITHIN_TEAMS | KEEPS_MASKS | READS,
     .handle = handle_explain_letters},
    {TRENDS, "GetTrends", ROLE_VIEWER, WITHIN_TEAMS, .handle = handle_get_trends},
    {TOTALS, "ListTotals", ROLE_SUPPORT, WITHIN_TEAMS | KEEPS_MASKS | READS,
     .handle = handle_list_totals},
    {ACCESS, "GetCaller", ROLE_VIEWER, WITHIN_TEAMS, .handle = handle_get_caller},
    {0},
};
