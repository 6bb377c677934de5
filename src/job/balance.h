/* job/balance.h: the line of a job's balance that a message is on. Pure. */
#pragma once
#include "dlo/v1/replay_service.pb-c.h"
#include "letter/letter.h"

enum {
    BALANCE_KINDS = BALANCE_KIND__BALANCE_KIND_UNRECORDED + 1
};

/* The latest letter that has one of a plan's messages. */
typedef struct {
    const Letter *letter; /* NULL when it is not in the store. Its row is enough. */
    bool is_successor;    /* It is not the letter that was planned. */
    bool was_compensated;
} ChainEnd;

BalanceKind balance_kind_of(const ChainEnd *end);
/* Where a message has come back as two letters: whether `end` stands for it rather than `other`.
 * What still needs someone comes first, so that the books do not look closed while it does. */
bool balance_prefers(const ChainEnd *end, const ChainEnd *other);
