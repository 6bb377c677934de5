/* search/causes/list.h: one list of causes, from the call that begins it to its last page. Only for
 * files in this folder. */
#pragma once
#include "search/causes/groups.h"
#include "search/causes/kept.pb-c.h"
#include "search/page.h"

typedef struct {
    Reader *reader;
    const ListCausesRequest *request;
    Arena *arena; /* For all but the answer. */
    Page page;    /* Its cursor names the list, and its offset is a row. */
    Split split;
    int64_t saves; /* As in KeptList. */
    KeptProgress *progress;
    /* All rows so far or, when a counted list was loaded, the chunk with the page's offset. */
    CauseCounts rows;
} CauseList;

/* A page ends with its chunk, so it costs the same however long the list is. */
enum {
    CHUNK_ROWS = 1000
};

/* Counts for as long as the reader has time. `progress->is_counted` tells whether that was all. */
MUST_USE bool cause_list_count(CauseList *list, Error *err);

MUST_USE bool cause_list_load(CauseList *list, Error *err);
/* As kept_list_save. */
MUST_USE bool cause_list_save(CauseList *list, bool *is_saved, Error *err);
