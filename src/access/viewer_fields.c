/* access/viewer_fields.c: the fields that are open to a viewer. Left out are a message's content
 * and ids, a failure's text, and whatever can quote them: patterns, queries, notes and reasons. */
#include "access/viewer.h"
#include "dlo/v1/access_service.pb-c.h"
#include "dlo/v1/archive_service.pb-c.h"
#include "dlo/v1/dead_letter_service.pb-c.h"
#include "dlo/v1/replay_service.pb-c.h"
#include "dlo/v1/status_service.pb-c.h"
#include "dlo/v1/trend_service.pb-c.h"
#include "dlo/v1/watch_service.pb-c.h"
#include "google/protobuf/duration.pb-c.h"

const ViewerFields viewer_fields[] = {
    {&timestamp__descriptor, "seconds nanos"},
    {&duration__descriptor, "seconds nanos"},

    {&letter__descriptor,
     "id cause_id state receive_time origin message failure deaths previous_id "
     "replay_count revision doubt job_id source timeline archived confirmation"},
    {&confirmation__descriptor, "by prior_state prior_doubt"},
    {&origin__descriptor, "broker queue exchange partition offset consumer topic"},
    {&message__descriptor, "content_type time"},
    {&failure__descriptor, "reason type code time"},
    {&death__descriptor, "queue reason count time exchange"},
    {&source__descriptor, "broker queue partition offset dialect exchange original_destination "
                          "origin_basis origin_candidates message_id"},
    {&origin_candidate__descriptor, "queue basis"},
    {&timeline_entry__descriptor, "time step actor job_id letter_id"},
    {&cause__descriptor, "id title origin reason type code frame open_count total_count first_time "
                         "last_time muted regressed create_time found_in"},

    {&get_letter_request__descriptor, "id"},
    {&get_letter_response__descriptor, "letter cause failed_time"},
    {&search_letters_request__descriptor, "query page_size page_token only_states"},
    {&search_letters_response__descriptor, "letters next_page_token archived_months"},
    {&count_letters_request__descriptor, "query page_token"},
    {&count_letters_response__descriptor, "count next_page_token archived_months"},
    {&list_causes_request__descriptor, "query page_size page_token by limit order"},
    {&list_causes_response__descriptor,
     "causes next_page_token splits archived_months summary counted_so_far"},
    {&cause_summary__descriptor,
     "open_count total_count cause_count open_cause_count has_more_causes "
     "listed_cause_count left_out_open_count left_out_count unsplit_count"},
    {&cause_split__descriptor, "cause_id value missing open_count total_count term"},
    {&get_trends_request__descriptor, "bucket_hours bucket_count cause_ids"},
    {&get_trends_response__descriptor, "start_time reasons causes"},
    {&reason_trend__descriptor, "reason counts"},
    {&cause_trend__descriptor, "cause_id counts"},

    {&job__descriptor, "id state total pending published failed skipped cancelled in_doubt resent "
                       "died_again unrepaired actor targets pace pause_reason detail create_time "
                       "start_time end_time expire_time include return_to_source copy "
                       "held_back held_back_by_plan balance approval erasure"},
    {&approval__descriptor, "state planner request_time expire_time approver answer_time rate"},
    {&target__descriptor, "broker queue topic count"},
    {&pace__descriptor, "rate canary watch max_deaths max_depth"},
    {&get_job_request__descriptor, "id"},
    {&get_job_response__descriptor, "job"},
    {&get_job_balance_request__descriptor, "id page_token"},
    {&get_job_balance_response__descriptor, "job next_page_token"},
    {&balance__descriptor, "lines all"},
    {&balance_line__descriptor, "kind count query"},
    {&list_jobs_request__descriptor, "states actor page_size page_token"},
    {&list_jobs_response__descriptor, "jobs next_page_token"},

    {&list_archived_months_response__descriptor, "months configured last_run without_counts"},
    {&archived_month__descriptor, "month letter_count file_count size update_time"},
    {&archive_run__descriptor, "id state actor total moved stayed create_time end_time"},

    {&get_status_response__descriptor, "ready problem restart_keys config_time"},
    {&list_drains_response__descriptor, "drains"},
    {&drain__descriptor,
     "broker queue state state_time last_error backlog replicas other_consumers "
     "stored_count duplicate_count expired_count unknown_origin_count "
     "only_expired last_letter_time"},
    {&list_rules_response__descriptor, "rules"},
    {&rule__descriptor, "name action summary actor max_age undated waiting_count done_count "
                        "exhausted_count too_old_count unsendable_count job_count last_job_id "
                        "last_time"},
    {&get_caller_response__descriptor, "name role has_token methods version teams"},
    {0},
};
