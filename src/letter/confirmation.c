/* letter/confirmation.c: a mark counts only if the letter's own history shows that it was sent. */
#include "letter/confirmation.h"

#include <inttypes.h>
#include <string.h>

#define OUTCOME(name) MARK_OUTCOME__MARK_OUTCOME_##name

enum {
    MARK_BYTES_MAX = 128
};

bool confirmation_read_mark(Bytes text, ReplayMark *mark)
{
    if (text.len == 0 || text.len > MARK_BYTES_MAX || memchr(text.data, '\0', text.len))
        return false;
    g_autofree char *given = g_strstrip(g_ascii_strdown((const char *)text.data, (gssize)text.len));
    g_autoptr(Arena) arena = arena_new();
    return replay_mark_parse(bytes_of_string(given), mark) &&
           g_str_equal(given, arena_printf(arena, "letter=%s;job=%s;count=%" PRIu32,
                                           id_format(arena, mark->letter),
                                           id_format(arena, mark->job), mark->count));
}

static bool was_sent_by(const MarkedLetter *letter, Id job)
{
    if (letter->status->state == STATE__STATE_REPLAYING && id_equal(letter->status->job, job))
        return true;
    for (size_t i = 0; i < letter->entry_count; i++) {
        const TimelineEntry *entry = letter->timeline[i];
        Id sender;
        Error ignored;
        if ((entry->step == STEP__STEP_REPLAYED || entry->step == STEP__STEP_REPLAY_IN_DOUBT ||
             entry->step == STEP__STEP_DIED_AGAIN) &&
            id_parse(entry->job_id, &sender, &ignored) && id_equal(sender, job))
            return true;
    }
    return false;
}

MarkOutcome confirmation_judge(const ReplayMark *mark, const MarkedLetter *letter)
{
    if (!letter->status)
        return OUTCOME(UNKNOWN_LETTER);
    if (mark->count != letter->replay_count + 1)
        return OUTCOME(NOT_SENT);
    /* A confirmation ends a hold before the job has written its entry. */
    bool ended_hold = letter->status->success.by == CONFIRMER__CONFIRMER_CONSUMER &&
                      id_equal(letter->status->job, mark->job);
    if (!ended_hold && !was_sent_by(letter, mark->job))
        return OUTCOME(NOT_SENT);
    if (letter->status->success.by)
        return OUTCOME(ALREADY_CONFIRMED);
    return letter->status->state == STATE__STATE_DIED_AGAIN ? OUTCOME(DIED_AGAIN)
                                                            : OUTCOME(CONFIRMED);
}

bool mark_outcome_confirms(MarkOutcome outcome)
{
    return outcome == OUTCOME(CONFIRMED) || outcome == OUTCOME(DIED_AGAIN);
}

const char *mark_outcome_problem(MarkOutcome outcome)
{
    switch (outcome) {
    case OUTCOME(DIED_AGAIN):
        return "the same replay has also failed, so its newer letter is now doubtful";
    case OUTCOME(MALFORMED):
        return "this is not a value of " REPLAY_HEADER ", which reads letter=ID;job=ID;count=N";
    case OUTCOME(UNKNOWN_LETTER):
        return "no such letter is in the store; it may have been archived or deleted";
    case OUTCOME(NOT_SENT):
        return "dlo never replayed that letter with this mark";
    default:
        return "";
    }
}
