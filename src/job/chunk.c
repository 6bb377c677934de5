/* job/chunk.c: each letter leaves `pending` once, into exactly one count. */
#include "job/chunk.h"

void chunk_shorten(Chunk *chunk, size_t count)
{
    chunk->is_last &= count == chunk->count;
    chunk->count = count;
}

static bool was_delivered(const LetterStatus *status)
{
    return status && (status->state == STATE__STATE_DIED_AGAIN || status->success.by);
}

bool chunk_may_claim(const ChunkItem *item, const LetterStatus *status)
{
    return item->result == SEND_UNSENT && status &&
           (item->takes_any_revision ||
            (status->revision == item->revision && letter_allows(status, LETTER_CLAIMED)));
}

bool chunk_release_event(const ChunkItem *item, const LetterStatus *status, Id job,
                         LetterEvent *out)
{
    static const LetterEvent events[] = {
        [SEND_UNSENT] = LETTER_NOT_SENT,
        [SEND_PUBLISHED] = LETTER_PUBLISHED,
        [SEND_FAILED] = LETTER_NOT_SENT,
        [SEND_IN_DOUBT] = LETTER_PUBLISH_UNANSWERED,
        [SEND_SKIPPED] = LETTER_NOT_SENT,
        [SEND_UNREPAIRED] = LETTER_NOT_SENT,
        [SEND_HELD_BACK] = LETTER_NOT_SENT,
        [SEND_LOST] = LETTER_PUBLISH_UNANSWERED,
        [SEND_MAYBE_EVICTED] = LETTER_MAYBE_EVICTED,
    };
    *out = events[item->result];
    return item->held && status && id_equal(status->job, job) && letter_allows(status, *out);
}

static ItemResult count_in(uint64_t *count, FailureKind failure, const char *reason)
{
    ++*count;
    return (ItemResult){.failure = failure, .reason = reason};
}

/* An unsent item leaves `pending` as skipped. */
static ItemResult count_for_good(Job *job, const Chunk *chunk, const ChunkItem *item,
                                 const LetterStatus *status)
{
    bool may_be_sent = chunk->resend || (item->held && item->result != SEND_UNSENT);
    if (item->result == SEND_PUBLISHED || (may_be_sent && was_delivered(status)))
        return count_in(&job->published, FAILURE_KIND__FAILURE_KIND_UNSPECIFIED, NULL);
    if (item->result == SEND_IN_DOUBT || item->result == SEND_MAYBE_EVICTED)
        return count_in(&job->in_doubt, FAILURE_KIND__FAILURE_KIND_IN_DOUBT, item->detail);
    if (item->result == SEND_LOST || chunk->resend)
        return count_in(&job->in_doubt, FAILURE_KIND__FAILURE_KIND_IN_DOUBT, JOB_LOST_WORKER);
    if (item->result == SEND_FAILED)
        return count_in(&job->failed, FAILURE_KIND__FAILURE_KIND_FAILED, item->detail);
    job->skipped++;
    if (item->result == SEND_HELD_BACK)
        return count_in(&job->held_back, FAILURE_KIND__FAILURE_KIND_HELD_BACK, item->detail);
    if (item->result == SEND_UNREPAIRED)
        return count_in(&job->unrepaired, FAILURE_KIND__FAILURE_KIND_UNREPAIRED, item->detail);
    return (ItemResult){0};
}

ItemResult chunk_count(Job *job, const Chunk *chunk, const ChunkItem *item,
                       const LetterStatus *status)
{
    /* What became of the original says nothing of its copy. */
    static const LetterStatus unchanged = {.state = STATE__STATE_OPEN};
    status = chunk->is_copy && status ? &unchanged : status;
    /* A letter whose worker was lost is sent once more, and never a third time. */
    bool is_undecided =
        item->result == SEND_UNSENT || (item->result == SEND_LOST && !chunk->resend);
    bool can_retry = item->held && is_undecided && status && !was_delivered(status);
    job->resent += item->held && chunk->resend && item->result != SEND_UNSENT;
    if (can_retry && job->state != JOB_STATE__JOB_STATE_CANCELLED)
        return (ItemResult){.is_pending = true};
    if (can_retry && item->result == SEND_UNSENT && !chunk->resend)
        return count_in(&job->cancelled, FAILURE_KIND__FAILURE_KIND_UNSPECIFIED, NULL);
    return count_for_good(job, chunk, item, status);
}

void chunk_count_eviction(Job *job)
{
    g_assert(job->published > 0);
    job->published--;
    job->in_doubt++;
}
