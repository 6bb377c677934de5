/* api/handlers/dead_letter_service.h: the handlers of DeadLetterService. */
#pragma once
#include "api/call.h"
#include "dlo/v1/dead_letter_service.pb-c.h"

void start_report_dead_letter(Call *call);
void start_report_dead_letters(Call *call);

bool handle_get_letter(Call *call, Error *err);
bool handle_search_letters(Call *call, Error *err);
bool handle_count_letters(Call *call, Error *err);

bool handle_list_causes(Call *call, Error *err);
bool handle_update_cause(Call *call, Error *err);

bool handle_discard_letters(Call *call, Error *err);
bool handle_reopen_letters(Call *call, Error *err);
bool handle_list_audit_entries(Call *call, Error *err);
