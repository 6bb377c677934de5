/* search/totals/list.h: one list of totals, from the call that begins it to its last page. Only for
 * files in this folder. */
#pragma once
#include "search/page.h"
#include "search/totals/chains.h"
#include "search/totals/groups.h"
#include "search/totals/kept.pb-c.h"

typedef struct {
    Reader *reader;
    const ListTotalsRequest *request;
    Arena *arena; /* For all but the answer. */
    Page page;    /* Its cursor names the list, and its offset is a group. */
    TotalsBy by;
    const Field *amount; /* NULL when nothing is added up. */
    int64_t saves;       /* As in KeptList. */
    KeptTotals *progress;

    /* While it is counted. */
    Totals *totals;
    Chains chains;
    Total all;
    ExactSum doubtful_sum;

    /* All groups so far or, when a counted list was loaded, the chunk with the page's offset. */
    Total **groups;
    size_t group_count;
} TotalsList;

/* A page ends with its chunk, so it costs the same however long the list is. */
enum {
    CHUNK_GROUPS = 1000
};

/* Counts for as long as the reader has time. `progress->is_counted` tells whether that was all. */
MUST_USE bool totals_list_count(TotalsList *list, Error *err);

MUST_USE bool totals_list_load(TotalsList *list, Error *err);
/* As kept_list_save. */
MUST_USE bool totals_list_save(TotalsList *list, bool *is_saved, Error *err);
