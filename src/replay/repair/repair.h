/* replay/repair/repair.h: from a stored letter to the message that is sent. */
#pragma once
#include "replay/route.h"

/* A Repair, checked and ready to use. It belongs to one thread at a time. */
typedef struct Repairer Repairer;

/* `repair` must outlive it. A mistake in it is ERROR_INVALID. */
MUST_USE bool repairer_new(const Config *config, const Repair *repair, Repairer **out, Error *err);
void repairer_free(Repairer *repairer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Repairer, repairer_free)

/* A fixer is shown the whole letter. Nothing else looks at its stack trace. */
bool repairer_reads_traces(const Repairer *repairer);

/* Such as "a patch, 2 headers set"; "" when it changes nothing. */
const char *repair_describe(Arena *arena, const Repair *repair);

typedef enum {
    REPAIR_BODY_KEPT,
    REPAIR_BODY_CHANGED,
    REPAIR_DECLINED, /* A `test` failed, or the fixer said to skip it. */
    REPAIR_FAILED,
} RepairOutcome;

typedef enum {
    FIXER_UNASKED,
    FIXER_PREVIEW,
    FIXER_ASKED,
} FixerUse;

typedef struct {
    RepairOutcome outcome;
    const char *problem; /* For the last two outcomes. */
    Message *prepared;   /* As it would go without a repair. */
    Message *repaired;   /* `prepared` itself when there is no repair. Neither has the mark yet. */
    TextList losses;     /* What the target's broker cannot carry. */
} RepairResult;

/* Fails only when the fixer is out of service, which is no fault of this letter. */
MUST_USE bool repairer_apply(Repairer *repairer, const Letter *letter, const Route *route,
                             FixerUse fixer, Arena *arena, RepairResult *out, Error *err);
bool repair_is_sendable(const RepairResult *result);
