/* letter/confirmation.h: what a consumer's mark proves. Pure. */
#pragma once
#include "dlo/v1/replay_service.pb-c.h"
#include "letter/replay_mark.h"
#include "letter/state.h"

/* Only a mark that is spelt as dlo writes it, apart from space around it and letter case. */
bool confirmation_read_mark(Bytes text, ReplayMark *mark);

/* What the store knows of the letter that a mark names. */
typedef struct {
    const LetterStatus *status; /* NULL when it is not in the store. */
    uint32_t replay_count;
    TimelineEntry **timeline;
    size_t entry_count;
} MarkedLetter;

MarkOutcome confirmation_judge(const ReplayMark *mark, const MarkedLetter *letter);
/* Whether the letter is to be confirmed. */
bool mark_outcome_confirms(MarkOutcome outcome);
/* "" for a mark that gives no cause for concern. */
const char *mark_outcome_problem(MarkOutcome outcome);
