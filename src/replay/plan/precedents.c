/* replay/plan/precedents.c: a value is used up by a letter that was sent to the target, or that
 * would have gone there and was confirmed instead, as when it was paid by hand. */
#include "replay/plan/precedents.h"

#include "base/digest.h"

static int64_t origin_digest(const Origin *origin)
{
    return digest_int64(DIGEST_OF(bytes_of_string(origin->broker), bytes_of_string(origin->queue),
                                  origin->consumer));
}

static bool has_origin(const Selection *selection, int64_t digest)
{
    for (size_t i = selection->origin_count; i > 0; i--)
        if (selection->origins[i - 1] == digest)
            return true;
    return false;
}

void precedents_note_origin(Selection *selection, const Letter *letter)
{
    if (selection->once_per.kind == ONCE_PER_NOTHING || !*selection->request->to)
        return;
    int64_t digest = origin_digest(letter->origin);
    if (!has_origin(selection, digest))
        ARENA_APPEND(selection->arena, selection->origins, selection->origin_count, digest);
}

static bool add_sent(Selection *selection, const SentLetter *sent, size_t count, Error *err)
{
    for (size_t loaded = 0; count > 0; sent += loaded, count -= loaded) {
        g_autoptr(Arena) arena = arena_new();
        Id *ids = ARENA_NEW(arena, Id, count);
        Letter **letters = ARENA_NEW(arena, Letter *, count);
        Candidate *precedents = ARENA_NEW(arena, Candidate, count);
        size_t taken = 0;
        for (size_t i = 0; i < count; i++)
            ids[i] = sent[i].letter;
        if (!reader_load_messages(selection->reader, ids, count, FEED_BYTES, arena, letters,
                                  &loaded, err))
            return false;
        for (size_t i = 0; i < loaded; i++)
            if (letters[i] && letters[i]->message)
                precedents[taken++] =
                    (Candidate){.letter = ids[i],
                                .values = once_per_values(&selection->once_per, letters[i],
                                                          selection->addresses[sent[i].target]),
                                .is_precedent = true};
        for (size_t i = 0; i < taken; i++)
            selection->unknown_precedents += precedents[i].values.is_unknown;
        if (!plan_add(selection->reader->db, selection->job, precedents, taken, err))
            return false;
    }
    return true;
}

/* Whatever query or flags sent them, the values that the targets have had are taken. */
static bool add_all_sent(Selection *selection, Error *err)
{
    SentCursor cursor = {0};
    for (size_t count = FEED_LETTERS; count == FEED_LETTERS;) {
        g_autoptr(Arena) arena = arena_new();
        SentLetter *sent = NULL;
        if (!letters_sent_to(selection->reader->db, selection->targets, selection->target_count,
                             &cursor, FEED_LETTERS, arena, &sent, &count, err) ||
            !add_sent(selection, sent, count, err))
            return false;
    }
    return deleted_letters_sent_to(selection->reader->db, selection->targets,
                                   selection->target_count, &selection->deleted_precedents, err);
}

/* NULL unless this job would have sent the letter to one of its targets. */
static const Origin *address_of(const Selection *selection, const Letter *letter, Arena *arena)
{
    const char *to = selection->request->to;
    Route route = {0};
    /* With --to every letter would go there, also those of queues that are none of its business. */
    if (selection_route(selection, letter, arena, &route) ||
        (*to && !g_str_equal(route.target->queue, letter->origin->queue) &&
         !has_origin(selection, origin_digest(letter->origin))))
        return NULL;
    for (size_t i = 0; i < selection->target_count; i++) {
        const Target *target = selection->targets[i];
        if (g_str_equal(target->queue, route.target->queue) &&
            g_str_equal(target->broker, route.target->broker) &&
            target->topic == route.target->topic)
            return selection->addresses[i];
    }
    return NULL;
}

static bool add_confirmed(Selection *selection, Search *search, Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    Found found;
    if (!reader_search(selection->reader, search, FEED_LETTERS, FEED_BYTES, arena, &found, err))
        return false;
    Candidate *precedents = ARENA_NEW(arena, Candidate, found.count);
    size_t taken = 0;
    for (size_t i = 0; i < found.count; i++) {
        const Letter *letter = found.letters[i];
        const Origin *address = letter->message ? address_of(selection, letter, arena) : NULL;
        if (!address)
            continue;
        LetterValues values = once_per_values(&selection->once_per, letter, address);
        selection->unknown_precedents += values.is_unknown;
        precedents[taken++] =
            (Candidate){.letter = id_of(letter->id), .values = values, .is_precedent = true};
    }
    return plan_add(selection->reader->db, selection->job, precedents, taken, err);
}

static bool add_all_confirmed(Selection *selection, Error *err)
{
    Query *unsent = NULL;
    if (!query_parse(selection->arena, "is:succeeded state:discarded,returned",
                     &selection->config->keys, id_time_us(selection->job), &unsent, err))
        return false;
    for (Search search = {.query = unsent, .whole = true}; !search.finished;)
        if (!add_confirmed(selection, &search, err))
            return false;
    return true;
}

/* A copy may be of a letter that has succeeded. A value is used up whoever sent it, so this looks
 * at every team's letters. Only a count comes of it. */
bool precedents_add(Selection *selection, Error *err)
{
    Caller *caller = &selection->reader->caller;
    const Scope *scope = g_steal_pointer(&caller->scope);
    bool is_done = add_all_sent(selection, err) &&
                   (selection->request->copy || add_all_confirmed(selection, err));
    caller->scope = scope;
    return is_done;
}
