/* letter/identity/arrival.h: a report or a drained copy on its way into the store. */
#pragma once
#include "base/id.h"
#include "letter/letter.h"

/* What it means when the store already knows an arrival's key. */
typedef enum {
    IDENTITY_NONE,     /* It has no key. */
    IDENTITY_REPORTED, /* Its reporter chose the key, and may have used it for another message. */
    IDENTITY_CERTAIN,  /* It is a duplicate, and is not stored. */
    IDENTITY_FIRST,    /* A first delivery: doubtful if it has an id, or a redelivery came first. */
    IDENTITY_POSSIBLE, /* It may be a redelivery: it is stored, and marked doubtful. */
} Identity;

/* Digests of a report. They are stored, so they must never change. */
typedef struct {
    int64_t message; /* Its body, and all that names it. */
    int64_t details; /* Its other properties and its headers. */
    int64_t failure;
    int64_t failed_at_us; /* 0 when it gives no time. */
} Fingerprint;

typedef struct {
    /* A drained copy has `source`; a report has none. */
    Letter *letter;
    Identity identity;
    Id key; /* A digest, which takes in the broker and the queue. */
    /* Or no id. For a place in a stream: the key that a copy at another place shares. */
    Id copy_key;
    Fingerprint fingerprint;         /* With IDENTITY_REPORTED. */
    bool may_be_drained;             /* For a report: a drain could bring a copy of its message. */
    const struct Prepared *prepared; /* By store/letters/preparer.h, or NULL. */
} Arrival;
