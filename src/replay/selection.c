/* replay/selection.c: goes through the letters a batch at a time, keeping none in memory. */
#include "replay/selection.h"

#include "base/digest.h"
#include "letter/header.h"
#include "store/causes.h"
#include "store/letters.h"
#include "store/search.h"

#include <stdlib.h>
#include <string.h>

enum {
    BATCH_LETTERS = 1000,
    BATCH_BYTES = 4 << 20,
    REMARKS_MAX = 10,
};

bool selection_read_once_per(Selection *selection, Error *err)
{
    const char *text = selection->request->once_per;
    if (!*text)
        return true;
    if (g_str_equal(text, "message") || g_str_equal(text, "message-id")) {
        selection->once_per = g_str_equal(text, "message") ? ONCE_PER_MESSAGE : ONCE_PER_MESSAGE_ID;
        return true;
    }
    selection->once_per = ONCE_PER_SELECTOR;
    if (g_str_has_prefix(text, "key.")) {
        const char *name = text + strlen("key.");
        const BusinessKey *key = business_key_find(&selection->config->keys, name);
        if (!key)
            return error_set(err, ERROR_INVALID, "once_per: the config has no key named \"%s\"",
                             name);
        selection->selector = key->selector;
        return true;
    }
    return selector_parse(selection->arena, text, &selection->selector, err) ||
           error_set(err, ERROR_INVALID,
                     "once_per must be message, message-id, key.NAME, header.NAME, label.NAME or "
                     "body./json/pointer");
}

static bool includes(const Selection *selection, Inclusion inclusion)
{
    for (size_t i = 0; i < selection->request->n_include; i++)
        if (selection->request->include[i] == inclusion)
            return true;
    return false;
}

static OmissionReason judge_status(const Selection *selection, const Letter *letter)
{
    if (!letter)
        return OMISSION_REASON__OMISSION_REASON_NOT_STORED;
    if (letter->state == STATE__STATE_REPLAYING)
        return OMISSION_REASON__OMISSION_REASON_REPLAYING;
    if (letter->state == STATE__STATE_DIED_AGAIN)
        return OMISSION_REASON__OMISSION_REASON_DIED_AGAIN;
    if (letter->state == STATE__STATE_REPLAYED &&
        !includes(selection, INCLUSION__INCLUSION_REPLAYED))
        return OMISSION_REASON__OMISSION_REASON_REPLAYED;
    if (letter->state == STATE__STATE_DISCARDED &&
        !includes(selection, INCLUSION__INCLUSION_DISCARDED))
        return OMISSION_REASON__OMISSION_REASON_DISCARDED;
    if (letter->doubt && !includes(selection, INCLUSION__INCLUSION_DOUBTFUL))
        return OMISSION_REASON__OMISSION_REASON_DOUBTFUL;
    if (letter->replay_count >= selection->config->limits.replays_per_letter &&
        !includes(selection, INCLUSION__INCLUSION_OVER_LIMIT))
        return OMISSION_REASON__OMISSION_REASON_OVER_LIMIT;
    return OMISSION_REASON__OMISSION_REASON_UNSPECIFIED;
}

static bool number_target(Selection *selection, const Origin *origin, uint32_t *number, Error *err)
{
    for (*number = 0; *number < selection->target_count; ++*number) {
        const Target *known = selection->targets[*number];
        if (g_str_equal(known->queue, origin->queue) &&
            g_str_equal(known->broker, origin->broker) && known->topic == origin->topic)
            return true;
    }
    if (selection->target_count == TARGETS_MAX)
        return error_set(err, ERROR_TOO_LARGE, "a job has at most %d targets: narrow the query",
                         TARGETS_MAX);
    Target *target = PROTO_NEW(selection->arena, target);
    target->broker = arena_strdup(selection->arena, origin->broker);
    target->queue = arena_strdup(selection->arena, origin->queue);
    target->topic = origin->topic;
    size_t count = selection->target_count;
    ARENA_APPEND(selection->arena, selection->addresses, count,
                 proto_copy(selection->arena, origin));
    ARENA_APPEND(selection->arena, selection->targets, selection->target_count, target);
    return true;
}

static void remark(Arena *arena, TextList *remarks, const char *text)
{
    for (size_t i = 0; i < remarks->count; i++)
        if (g_str_equal(remarks->items[i], text))
            return;
    if (remarks->count < REMARKS_MAX)
        ARENA_APPEND(arena, remarks->items, remarks->count, arena_strdup(arena, text));
}

static bool looks_like_retry_counter(Arena *arena, const Header *header)
{
    char name[64] = "";
    if (header->depth > 0 || header->name.len >= sizeof name)
        return false;
    for (size_t i = 0; i < header->name.len; i++)
        name[i] = g_ascii_tolower((char)header->name.data[i]);
    if (!strstr(name, "retry") && !strstr(name, "retries") && !strstr(name, "attempt") &&
        !strstr(name, "redeliver"))
        return false;
    /* A number as text, or as the four bytes that Kafka's clients write. */
    Bytes bytes = header_bytes(header);
    return (bytes.len == 4 && bytes.data[0] == 0) ||
           g_ascii_string_to_unsigned(bytes_to_text(arena, header_to_text(arena, header)), 10, 1,
                                      100000, NULL, NULL);
}

static void note_draft(Selection *selection, Id letter, const Draft *draft, Arena *arena)
{
    if (!draft_is_sendable(draft)) {
        if (!id_is_set(selection->refused_sample))
            selection->refused_sample = letter;
        return;
    }
    bool is_telling = draft->outcome == REPAIR_BODY_CHANGED || !selection->request->repair ||
                      !*selection->request->repair->patch;
    if (is_telling && selection->sample_count < SAMPLES_MAX)
        selection->samples[selection->sample_count++] = letter;
    for (size_t i = 0; i < draft->losses.count; i++)
        remark(selection->arena, &selection->losses, draft->losses.items[i]);
    for (size_t i = 0; i < draft->repaired->n_headers; i++) {
        const Header *header = draft->repaired->headers[i];
        if (looks_like_retry_counter(arena, header))
            remark(selection->arena, &selection->retry_headers, bytes_to_text(arena, header->name));
    }
}

static void identify(Selection *selection, const Letter *letter, const Route *route, Arena *arena,
                     Candidate *candidate)
{
    const Origin *origin = letter->origin;
    const Message *message = letter->message;
    Bytes target = bytes_of(&candidate->target, sizeof candidate->target);
    if (origin->offset_value_case && origin->partition_value_case) {
        Digest lane = DIGEST_OF(bytes_of_string(origin->broker), bytes_of_string(origin->queue),
                                bytes_of(&origin->partition, sizeof origin->partition), target);
        candidate->in_lane = route->driver->ordered_by_offset;
        candidate->lane = digest_int64(lane);
        candidate->lane_offset = origin->offset;
        candidate->same_offset = digest_id(DIGEST_OF(
            bytes_of(&lane, sizeof lane), bytes_of(&origin->offset, sizeof origin->offset)));
        selection->follows_offsets |= candidate->in_lane;
    }
    if (message->id.len > 0)
        candidate->same_content = digest_id(DIGEST_OF(target, message->id, message_body(message)));

    if (selection->once_per != ONCE_PER_SELECTOR && selection->once_per != ONCE_PER_MESSAGE_ID)
        return;
    Bytes value = message->id;
    if (selection->once_per == ONCE_PER_SELECTOR &&
        !selector_read(arena, &selection->selector, letter, &value))
        value = BYTES("");
    if (value.len > 0)
        candidate->once_per = digest_id(DIGEST_OF(target, value));
    else
        selection->without_key++;
}

/* Leaves `candidate->letter` unset for a letter that is left out. */
static bool consider(Selection *selection, const Letter *letter, Candidate *candidate, Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    Detour detour = {selection->request->broker, selection->request->to};
    Route route;
    OmissionReason omission = judge_status(selection, letter);
    if (!omission)
        omission = route_letter(selection->config, detour, letter, arena, &route);
    if (omission) {
        selection->omitted[omission]++;
        bool is_barred = omission == OMISSION_REASON__OMISSION_REASON_TARGET_DRAINED ||
                         omission == OMISSION_REASON__OMISSION_REASON_TARGET_NOT_ALLOWED;
        return !is_barred || detour_check(selection->config, detour, letter->origin->broker, err);
    }
    Draft draft;
    if (!number_target(selection, route.target, &candidate->target, err) ||
        !repairer_draft(selection->repairer, letter, &route, FIXER_UNASKED, arena, &draft, err))
        return false;
    candidate->letter = id_of(letter->id);
    candidate->cause = cause_id_of(letter->cause_id);
    candidate->revision = letter->revision;
    candidate->repair = (int)draft.outcome;
    identify(selection, letter, &route, arena, candidate);
    note_draft(selection, candidate->letter, &draft, arena);
    selection->candidates++;
    return true;
}

/* The limit ends the search only where no later letter can take an earlier one's place. */
static bool has_enough(Selection *selection)
{
    uint64_t limit = selection->request->limit;
    selection->is_limited = limit > 0 && selection->candidates >= limit &&
                            selection->once_per == ONCE_PER_NOTHING && !selection->follows_offsets;
    return selection->is_limited;
}

static bool add_letters(Selection *selection, Db *db, const Id *ids, size_t count, Error *err)
{
    for (size_t loaded = 0; count > 0 && !has_enough(selection); ids += loaded, count -= loaded) {
        g_autoptr(Arena) arena = arena_new();
        size_t wanted = MIN(count, BATCH_LETTERS);
        Letter **letters = ARENA_NEW(arena, Letter *, wanted);
        Candidate *candidates = ARENA_NEW(arena, Candidate, wanted);
        size_t taken = 0;
        if (!letters_load(db, ids, wanted, BATCH_BYTES, arena, letters, &loaded, err))
            return false;
        for (size_t i = 0; i < loaded && !has_enough(selection); i++) {
            if (!consider(selection, letters[i], &candidates[taken], err))
                return false;
            taken += id_is_set(candidates[taken].letter);
        }
        if (!plan_add(db, selection->job, candidates, taken, err))
            return false;
    }
    return true;
}

static bool add_matches(Selection *selection, Db *db, Error *err)
{
    Query *query = NULL;
    if (!query_parse(selection->arena, selection->request->query, &selection->config->keys,
                     id_time_us(selection->job), &query, err))
        return false;
    Search search = {.query = query, .oldest_first = true, .before = selection->job};
    while (!search.finished && !has_enough(selection)) {
        g_autoptr(Arena) arena = arena_new();
        Found found;
        if (!search_step(db, &search, BATCH_LETTERS, BATCH_BYTES, arena, &found, err))
            return false;
        Id *ids = ARENA_NEW(arena, Id, found.count);
        size_t count = 0;
        for (size_t i = 0; i < found.count; i++) {
            OmissionReason omission = judge_status(selection, found.letters[i]);
            if (omission)
                selection->omitted[omission]++;
            else
                ids[count++] = id_of(found.letters[i]->id);
        }
        if (!add_letters(selection, db, ids, count, err))
            return false;
    }
    return search_archived_months(db, query, selection->arena, &selection->archived_months,
                                  &selection->archived_month_count, err);
}

static bool add_listed(Selection *selection, Db *db, Error *err)
{
    const PlanReplayRequest *request = selection->request;
    g_autofree Id *ids = g_new(Id, request->n_letter_ids);
    for (size_t i = 0; i < request->n_letter_ids; i++)
        if (!id_parse(request->letter_ids[i], &ids[i], err))
            return error_wrap(err, "letter_ids[%zu]", i);
    qsort(ids, request->n_letter_ids, sizeof(Id), id_order);
    size_t distinct = 0;
    for (size_t i = 0; i < request->n_letter_ids; i++)
        if (distinct == 0 || !id_equal(ids[i], ids[distinct - 1]))
            ids[distinct++] = ids[i];
    return add_letters(selection, db, ids, distinct, err);
}

bool selection_run(Selection *selection, Db *db, Error *err)
{
    return selection->request->n_letter_ids > 0 ? add_listed(selection, db, err)
                                                : add_matches(selection, db, err);
}
