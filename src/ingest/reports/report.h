/* ingest/reports/report.h: what a consumer reports, checked and made an arrival. */
#pragma once
#include "config/config.h"
#include "dlo/v1/dead_letter_service.pb-c.h"
#include "letter/identity/arrival.h"

/* An error names the field, and the limit if there is one. Fields that dlo sets are ignored. */
MUST_USE bool report_to_arrival(const Config *config, ReportDeadLetterRequest *request,
                                Arena *arena, Arrival *out, Error *err);
/* What to tell the sender of a letter that is stored all the same; "" when all looks right. */
const char *report_warning(const Config *config, const Letter *letter, Arena *arena);
