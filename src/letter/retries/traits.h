/* letter/retries/traits.h: what a changed copy of a message is likely to share with it. Pure.
 * Traits are digests. They are evidence enough to stop a retry, and never to close a letter. */
#pragma once
#include "letter/letter.h"

enum {
    TRAITS_MAX = 10
};

typedef enum {
    /* The whole message, but for its spacing and its counters of retries. */
    TRAIT_SAME,
    /* The number of the order, payment or the like that it is about. A message that names one has
     * no traits of the kinds below. */
    TRAIT_SUBJECT,
    /* The whole body, but also for its times and errors. */
    TRAIT_ALIKE,
    /* Its id or correlation id, or a long value with digits in its body. */
    TRAIT_NUMBER,
    /* Its key, any other value, or a few bytes of a binary body. */
    TRAIT_PART,
} TraitKind;

typedef struct {
    int64_t key;
    TraitKind kind;
} Trait;

typedef struct {
    Trait items[TRAITS_MAX];
    size_t count;
    bool has_subject;
    int64_t message; /* Tells different messages apart. */
    int64_t place;   /* Stands for the queue itself. */
} Traits;

/* Of `message` with `body` in place of its own, in the queue `place`. Two queues share none. */
Traits traits_of(const Message *message, Bytes body, const Origin *place);
