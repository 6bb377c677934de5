/* api/paged_search.h: a search that a caller follows from page to page. */
#pragma once
#include "api/request.h"
#include "store/letters/search.h"

/* How many narrow letters a call that only counts or changes them takes at once. */
enum {
    SCAN_LETTERS_MAX = 10000
};

typedef struct {
    PageToken token;
    Search search;
} PagedSearch;

MUST_USE bool paged_search_open(Call *call, const char *query, const char *page_token,
                                PagedSearch *out, Error *err);
/* Makes the letters presentable, and says how many of them fit the page; the search goes on from
 * there. */
size_t paged_search_present(Call *call, PagedSearch *paged, Found found);
/* Empty when the search is finished. */
const char *paged_search_next_token(Call *call, PagedSearch *paged);
