/* search/causes.h: counting causes, and splitting them, where the counters cannot answer. */
#pragma once
#include "api/paged_search.h"
#include "dlo/v1/dead_letter_service.pb-c.h"

typedef struct {
    enum {
        SPLIT_NONE,
        SPLIT_BY_HOUR,
        SPLIT_BY_CONSUMER,
        SPLIT_BY_FIELD
    } kind;
    Field field;
} Split;

/* "", "hour", "consumer", "key.NAME", or a field such as "header.NAME". */
MUST_USE bool split_parse(Call *call, const char *by, Split *out, Error *err);

/* Fills the causes and splits of one page from the next stretch of letters. */
MUST_USE bool cause_scan_page(Call *call, Db *db, Search *search, const Split *split,
                              ListCausesResponse *page, Error *err);
