/* letter/arrival.h: a report or a drained copy on its way into the store. */
#pragma once
#include "base/id.h"
#include "letter/letter.h"

/* What it means when the store already knows an arrival's key. */
typedef enum {
    IDENTITY_NONE,     /* It has no key. */
    IDENTITY_CERTAIN,  /* It is a duplicate, and is not stored. */
    IDENTITY_FIRST,    /* A first delivery: nothing, unless a redelivery came first; then doubt. */
    IDENTITY_POSSIBLE, /* It may be a redelivery: it is stored, and marked doubtful. */
} Identity;

typedef struct {
    /* A drained copy has `source`; a report has none. */
    Letter *letter;
    Identity identity;
    Id key; /* A digest, which takes in the broker and the queue. */
    /* It may be one half of a letter: a report whose broker is drained, or a rejected message on
     * which the broker recorded no exception. */
    bool pairable;
    const struct Prepared *prepared; /* By store/preparer.h, or NULL. */
} Arrival;
