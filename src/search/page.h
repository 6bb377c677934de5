/* search/page.h: a search or a list that a caller follows from page to page. */
#pragma once
#include "search/reader.h"

enum {
    PAGE_SIZE_DEFAULT = 100,
    PAGE_SIZE_MAX = 1000,
    /* Under the 4 MiB that a gRPC client accepts by default. */
    PAGE_BYTES_MAX = 3 << 20,
    /* How many letters a call that only counts them takes at once. */
    COUNT_LETTERS_MAX = 10000,
};

/* A page token holds `now_us`, `offset` and `search.cursor`. */
typedef struct {
    size_t size;
    int64_t now_us; /* The time of the first page, so "since:2h" does not drift. */
    uint64_t offset;
    Search search;
} Page;

/* An empty token is the start, and a size of 0 is the default. */
MUST_USE bool page_open(int32_t size, const char *token, Page *out, Error *err);
/* The query's durations count back from `now_us`. */
MUST_USE bool page_set_query(Reader *reader, Page *page, const char *query, int64_t now_us,
                             Error *err);
/* Both of the above, at the page's own time. */
MUST_USE bool page_open_search(Reader *reader, const char *query, int32_t size, const char *token,
                               Page *out, Error *err);
/* How many of these protobuf messages, from the first, fit the page; at least one, if any. */
size_t page_fit(const Page *page, void *const *messages, size_t count);
/* Empty when the search is finished. */
const char *page_next_token(Arena *arena, const Page *page);
/* For a list that has more after the item with this id. */
const char *page_token_after(Arena *arena, Page page, const char *last_id);
