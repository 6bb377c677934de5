/* replay/plan/feed.c: searches, and loads what was found. */
#include "replay/plan/feed.h"

#include "job/order.h"

bool feed_has_more(const Feed *feed)
{
    return feed->pending.count > 0 || !feed->search.finished;
}

/* Only its timeline says whether a returned letter was drained again, and so has a newer letter. */
static bool load_timelines_of_returned(Reader *reader, Letter **letters, size_t count, Arena *arena,
                                       Error *err)
{
    Letter **returned = NULL;
    size_t returned_count = 0;
    for (size_t i = 0; i < count; i++)
        if (letters[i] && letters[i]->state == STATE__STATE_RETURNED)
            ARENA_APPEND(arena, returned, returned_count, letters[i]);
    return returned_count == 0 ||
           reader_load_timelines(reader, returned, returned_count, arena, err);
}

static bool find_more(Feed *feed, Reader *reader, Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    Found found;
    if (!reader_search(reader, &feed->search, FEED_LETTERS, FEED_BYTES, arena, &found, err) ||
        !load_timelines_of_returned(reader, found.letters, found.count, arena, err))
        return false;
    feed->pending = (IdList){feed->ids, 0};
    for (size_t i = 0; i < found.count; i++) {
        OmissionReason omission =
            feed->is_copy ? hazard_of_original(found.letters[i], feed->accepted)
                          : hazard_of_letter(found.letters[i], feed->replays_max, feed->accepted);
        if (omission && !(feed->is_ordered && order_waits_for(omission)))
            feed->omitted[omission]++;
        else
            feed->ids[feed->pending.count++] = id_of(found.letters[i]->id);
    }
    return true;
}

bool feed_next(Feed *feed, Reader *reader, FeedBatch *batch, Error *err)
{
    IdList *pending = &feed->pending;
    batch->count = 0;
    if (pending->count == 0 && !find_more(feed, reader, err))
        return false;
    size_t wanted = MIN(pending->count, FEED_LETTERS);
    batch->letters = ARENA_NEW(batch->arena, Letter *, wanted);
    if (wanted > 0 && !(feed->loads_traces ? reader_load : reader_load_messages)(
                          reader, pending->items, wanted, FEED_BYTES, batch->arena, batch->letters,
                          &batch->count, err))
        return false;
    *pending = (IdList){pending->items + batch->count, pending->count - batch->count};
    return load_timelines_of_returned(reader, batch->letters, batch->count, batch->arena, err);
}
