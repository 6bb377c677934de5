/* letter/query/query.h: the query language, and its one matcher for the store, the archive and
 * rules. */
#pragma once
#include "base/id.h"
#include "base/number.h"
#include "letter/field.h"
#include "letter/letter.h"

enum {
    QUERY_BYTES_MAX = 4096
};

typedef enum {
    TERM_ID,
    TERM_CAUSE,
    TERM_JOB,
    TERM_PLAN, /* Only a search of the store can decide it. To the matcher it is unknown. */
    TERM_BROKER,
    TERM_QUEUE,
    TERM_CONSUMER,
    TERM_PARTITION,
    TERM_REASON,
    TERM_STATE,
    TERM_REPLAYS,
    TERM_IS,
    TERM_SINCE,
    TERM_UNTIL,
    TERM_RECEIVED_SINCE,
    TERM_RECEIVED_UNTIL,
    TERM_TYPE,
    TERM_CODE,
    TERM_MESSAGE_ID,
    TERM_CORRELATION_ID,
    TERM_TRACE,
    TERM_KEY,
    TERM_LABEL,
    TERM_HEADER,
    TERM_BODY_POINTER,
    TERM_HAS,
    TERM_BODY,
    TERM_MENTIONS,
    TERM_TEXT,
} TermKind;

/* The values of is:. */
typedef enum {
    IS_DOUBTFUL,
    IS_UNDECODED,
    IS_SUCCEEDED,
} Quality;

typedef enum {
    VALUE_PLAIN,
    VALUE_PATTERN, /* ~a*: `text` is what follows the ~, without its case. */
    VALUE_NUMBERS, /* >5 or 1..5: see `least` and `most`. */
} ValueForm;

typedef struct {
    bool given;
    bool inclusive;
    ExactNumber number;
} Bound;

/* One alternative of a term. */
typedef struct {
    ValueForm form;
    /* Followed by a NUL. A cause or trace id, TERM_MENTIONS and TERM_TEXT are in lower case. */
    Bytes text;
    Bound least;
    Bound most;
    Id id;                /* TERM_ID, TERM_JOB and TERM_PLAN. */
    int64_t number;       /* An enum's value, a time, or the least `replays`. */
    int64_t most_replays; /* The greatest `replays`. */
    JsonType json_type;   /* What has-string: and the like ask for. */
    Field field;          /* What has:, key., label., header. and body. look at. */
} TermValue;

typedef struct {
    const char *text; /* As it was typed. */
    TermKind kind;
    bool negated;
    const char *name; /* The NAME of key., label. and header., or the pointer of body. */
    TermValue *values;
    size_t value_count;
} Term;

/* Every term must hold. Read-only once parsed, so threads may share it. */
typedef struct Query {
    const char *text;
    Term *terms;
    size_t term_count;
    const BusinessKeys *keys;
} Query;

/* An empty query's `terms` are NULL, to which C allows nothing to be added. */
static inline const Term *query_terms_end(const Query *query)
{
    return query->term_count > 0 ? query->terms + query->term_count : query->terms;
}

/* Durations count back from `now_us`. An empty query matches every letter. */
MUST_USE bool query_parse(Arena *arena, const char *text, const BusinessKeys *keys, int64_t now_us,
                          Query **out, Error *err);
/* No value is a pattern or a comparison, so an index of values can answer it. */
bool term_is_plain(const Term *term);
/* `since:` and `until:`, of the failure or of the receipt. */
bool term_is_time(const Term *term);
/* `mentions:` is one of them. */
bool term_reads_body(const Term *term);

/* Refuses a query that has `plan:`. `where` is such as "in the archive". */
MUST_USE bool query_refuse_plan(const Query *query, const char *where, Error *err);

/* A view of the letter for this query's terms, which may wait for a schema. */
BodyView query_view(const Query *query, const Letter *letter);
/* Of the view's letter. It is unknown when no term fails, and one is about an undecoded body. */
Truth query_decide(const Query *query, BodyView *view);
/* The same, where `cause` is what cause_of gives for the letter. */
Truth query_decide_with_cause(const Query *query, BodyView *view, const Cause *cause);
Truth term_decide(const Term *term, BodyView *view);

/* Whether those say yes, without waiting for a schema. */
bool query_matches(const Query *query, const Letter *letter);
bool term_matches(const Query *query, const Term *term, const Letter *letter);
