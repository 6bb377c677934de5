/* store/letters/search.h: finding letters, a bounded step at a time. */
#pragma once
#include "access/visibility.h"
#include "base/lists.h"
#include "store/store.h"

typedef struct {
    const Query *query;
    bool oldest_first;
    /* The caller needs whole letters. Otherwise they may have no more than id, cause_id, state,
     * receive_time, revision, doubt, confirmation, job_id, previous_id, replay_count,
     * origin.broker, origin.queue, failure.reason and failure.time, which is much faster. */
    bool whole;
    /* Nothing may be missed. The reported copy of a letter counts too, so no index of values is
     * used; a damaged letter is taken for a match, and so is one that seems to be; and files that
     * cannot be read are named. */
    bool for_erasure;
    /* A look-up by key need not go through the undecoded letters, where they are many. */
    bool may_skip_unknown;
    Id before;     /* When set, only letters with smaller ids. */
    Id cursor;     /* Only letters past it; each step moves it on. */
    bool finished; /* No letter is left past the cursor. */
    /* Each step adds the letters that it passed without knowing whether they match. */
    uint64_t unknown_count;
    /* Only these letters are found, as they match when masked. Masking them is up to the caller. */
    Visibility visibility;
} Search;

typedef struct {
    Letter **letters;
    size_t count;
    bool has_more_unknown; /* See `may_skip_unknown`. */
    /* Only from the archive. */
    uint32_t generation; /* Of the manifest that listed the letters' file. */
    size_t skipped_files;
    OptionList unread; /* For an erasure: paths, or "" for the whole archive, and their problems. */
} Found;

/* Whether the view's letter is one that the search wants. */
Truth search_decide(const Search *search, BodyView *view);

/* Finds up to `limit` more letters, taking about `byte_limit` of memory at most. A step looks at
 * a bounded number of letters, so it may find none and not be the last. */
MUST_USE bool search_step(Db *db, Search *search, size_t limit, size_t byte_limit, Arena *arena,
                          Found *out, Error *err);

/* The months, as YYYY-MM, with archived letters that the query might match. */
MUST_USE bool search_archived_months(Db *db, const Query *query, Arena *arena, const char ***months,
                                     size_t *count, Error *err);
