/* cli/commands/letters/listing.h: what the commands that list letters, causes and audit entries
 * share. */
#pragma once
#include "cli/client/client.h"
#include "config/config.h"
#include "dlo/v1/dead_letter_service.pb-c.h"

/* client_call for DeadLetterService. */
MUST_USE bool letters_call(Cli *cli, const char *method, const void *request, Arena *arena,
                           void *response_out, Error *err);

/* How far a list has come. */
typedef struct {
    uint64_t limit; /* 0 is all. */
    uint64_t shown;
    bool is_cut;       /* There is more than the limit allows. */
    const char *token; /* For the next page. */
    TextList archived_months;
    uint64_t unknown_count;
    bool has_more_unknown;
} Listing;

/* Reads --limit. */
MUST_USE bool listing_start(const Cli *cli, uint64_t default_limit, Listing *listing, Error *err);
/* Asks for one item more than the limit, to learn whether there is one. */
int32_t listing_page_size(const Listing *listing);
/* Counts one item; false when it is past the limit. */
bool listing_admit(Listing *listing);
/* False when no further page is to be asked for. */
bool listing_continue(const Cli *cli, Listing *listing, const char *next_page_token);
void listing_add_months(const Cli *cli, Listing *listing, const char *const *months, size_t count);
/* For letters that may or may not match; 0 when they were not counted. */
const char *unknown_text(Arena *arena, uint64_t count);
/* Says on stderr what the list left out. */
void listing_finish(Cli *cli, const Listing *listing);

/* "broker/queue" */
const char *origin_text(Arena *arena, const Origin *origin);
const char *reason_text(Arena *arena, Reason reason);
/* Its class and text, or else its reason, on one line. */
const char *failure_text(Arena *arena, const Failure *failure);
/* Such as "open" or "open, doubtful". */
const char *state_text(Arena *arena, const Letter *letter);
Style state_style(State state);

/* For a query that found nothing: says on stderr which keys, ids and mentions would find its
 * words, and how to ask for a name with spaces. */
void query_hint_at_ids(Cli *cli);

/* Whether a shell argument begins with a term's name, as in `queue:a`, or with a quote. */
bool query_word_is_marked(const char *word);
/* One argument is the query as it stands. Among several, one with blanks gets back the quotes that
 * the shell took: `a phrase` is "a phrase", and `header.name:Ann Lee` is header.name:"Ann Lee".
 * Says on stderr how it read a term and words that may have been meant as one value. */
const char *query_from_operands(Cli *cli);
