/* letter/identity/agreement.h: whether a report and a drained copy are one message. Pure. */
#pragma once
#include "letter/letter.h"

typedef enum {
    AGREEMENT_NONE, /* They are two messages. */
    AGREEMENT_UNSURE,
    AGREEMENT_FULL, /* On all that both state. */
} Agreement;

/* Both have messages. The order does not matter. */
Agreement letters_agree(const Letter *one, const Letter *other);

/* It states its origin's partition and offset. */
bool letter_has_position(const Letter *letter);
/* Both do, and are the same record. */
bool letters_share_position(const Letter *one, const Letter *other);
