/* letter/compensation.h: what posting a letter to a webhook does to it. Pure.
 *
 * Each attempt claims the letter before it posts, and lets go when it knows the outcome. Between
 * attempts the letter is open, and doubtful from the first attempt that went unanswered. */
#pragma once
#include "letter/state.h"

typedef enum {
    POST_ACCEPTED,
    POST_REFUSED,    /* The webhook did not act. */
    POST_UNANSWERED, /* It may have. */
} PostOutcome;

PostOutcome post_outcome_of_status(long http_status);

typedef struct {
    uint32_t revision; /* The letter's, when the rule judged it or an attempt last let go of it. */
    unsigned attempts; /* That have claimed the letter. */
    bool held;         /* By the latest of them. */
} CompensationStatus;

/* Whether the next attempt may claim the letter. If not, the compensation is over. */
bool compensation_may_claim(const CompensationStatus *compensation, const LetterStatus *letter);

typedef struct {
    LetterEvent items[2];
    size_t count;
} PostEvents;

/* What the outcome of `attempt`, counted from 1, does to the letter. It may come late: after the
 * hold was taken from a replica that seemed dead. */
PostEvents compensation_events(const CompensationStatus *compensation, const LetterStatus *letter,
                               unsigned attempt, PostOutcome outcome);
