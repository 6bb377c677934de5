/* api/request.h: the fields that many requests share. */
#pragma once
#include "api/call.h"
#include "letter/query/query.h"

enum {
    PAGE_SIZE_DEFAULT = 100,
    PAGE_SIZE_MAX = 1000,
    /* Under the 4 MiB that a gRPC client accepts by default. */
    PAGE_BYTES_MAX = 3 << 20,
    NOTE_BYTES_MAX = 1024,
};

MUST_USE bool request_page_size(int32_t page_size, size_t *out, Error *err);
/* How many of these protobuf messages, from the first, make a page; at least one, if any. */
size_t page_that_fits(void *const *messages, size_t count);
MUST_USE bool request_note(const char *field, const char *note, Error *err);

/* Where a list goes on. `now_us` is the time of its first page, so "since:2h" does not drift. */
typedef struct {
    int64_t now_us;
    Id cursor;
    uint64_t offset;
} PageToken;
/* An empty token is the start. */
MUST_USE bool page_token_parse(const char *text, PageToken *out, Error *err);
const char *page_token_format(Arena *arena, const PageToken *token);

MUST_USE bool request_query(Call *call, const char *text, int64_t now_us, Query **out, Error *err);
