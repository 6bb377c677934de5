/* letter/state.h: the states of a letter, and what moves it between them. Pure. */
#pragma once
#include "base/id.h"
#include "letter/letter.h"

/* A letter's Confirmation, by value. All zero unless it has succeeded. */
typedef struct {
    Confirmer by;
    State prior_state;
    Doubt prior_doubt;
} Success;

/* What can change in a letter. */
typedef struct {
    Id id;
    int64_t cause;
    State state;
    Doubt doubt;
    uint32_t revision;
    Id job;            /* The latest that held it. */
    State prior_state; /* What it was before it was last claimed. */
    Success success;
} LetterStatus;

typedef enum {
    /* An actor takes hold of it. Until one of the next seven events, no other can. */
    LETTER_CLAIMED,
    LETTER_NOT_SENT, /* Its holder knows that nobody has it. */
    LETTER_PUBLISHED,
    LETTER_RETURNED, /* To its dead-letter queue. */
    LETTER_PUBLISH_UNANSWERED,
    LETTER_COMPENSATED,
    LETTER_COMPENSATION_UNANSWERED,
    LETTER_MAYBE_EVICTED, /* Also after it was released as published. */

    LETTER_DIED_AGAIN,
    LETTER_DRAINED_AGAIN, /* Which also shows that an unconfirmed return arrived. */
    LETTER_DISCARDED,
    LETTER_REOPENED,

    LETTER_CONFIRMED_BY_CONSUMER, /* Which shows that it was sent, so it ends any hold. */
    LETTER_CONFIRMED_BY_OPERATOR,
    LETTER_CONFIRMATION_WITHDRAWN,
    LETTER_DOUBTED, /* An earlier letter of its message was confirmed. */
} LetterEvent;

bool letter_allows(const LetterStatus *status, LetterEvent event);
/* The event must be allowed. Raises the revision. */
void letter_apply(LetterStatus *status, LetterEvent event);

/* Nobody has anything left to do for it. */
bool state_is_handled(State state);

/* A broker has its message, or may have, or had: a job holds it or has published it. */
bool letter_may_be_sent(State state, Doubt doubt);
/* Its message was confirmed as processed, under this letter or an earlier one. */
bool letter_may_be_processed(const LetterStatus *status);
Success letter_success(const Letter *letter);
