/* replay/plan/selection.c: goes through the letters a batch at a time, keeping none in memory. */
#include "replay/plan/selection.h"

#include "base/digest.h"
#include "base/thread.h"
#include "letter/header.h"
#include "letter/origin_basis.h"
#include "replay/copies.h"
#include "replay/plan/precedents.h"
#include "replay/plan/returns.h"
#include "replay/plan/weighing.h"
#include "replay/pointers.h"
#include "replay/redirects.h"
#include "store/causes/causes.h"

#include <stdlib.h>
#include <string.h>

enum {
    REMARKS_MAX = 10,
};

static Accepted accepted_by(const Selection *selection)
{
    const PlanReplayRequest *request = selection->request;
    return hazards_accepted(request->include, request->n_include) |
           (request->return_to_source ? hazards_waived_by_return() : 0);
}

static OmissionReason judge_status(const Selection *selection, const Letter *letter)
{
    if (selection->request->copy)
        return hazard_of_original(letter, accepted_by(selection));
    return hazard_of_letter(letter, selection->config->limits.replays_per_letter,
                            accepted_by(selection));
}

static const char **trouble_of(const Selection *selection, const BrokerConfig *broker)
{
    return &selection->broker_troubles[broker - selection->config->brokers.items];
}

/* `*out` is NULL when the broker is not asked, or is out of reach. */
static bool find_reach(Selection *selection, const Route *route, const TargetReach **out,
                       Error *err)
{
    const char **trouble = trouble_of(selection, route->broker);
    *out = NULL;
    if (!selection->publishers || *trouble ||
        (*out = publishers_known_reach(selection->publishers, route->target)))
        return true;
    reader_disconnect(selection->reader);
    Error why;
    if (!publishers_reach(selection->publishers, route->target, out, &why))
        *trouble = arena_strdup(selection->arena, why.message);
    return reader_connect(selection->reader, err);
}

static bool judge_target(Selection *selection, const Letter *letter, const Route *route,
                         OmissionReason *out, Error *err)
{
    const Origin *target = route->target;
    const TargetReach *known = NULL;
    Accepted accepted = accepted_by(selection);
    if (selection->request->copy && !copy_goes_to_origin(selection->config, letter, route))
        accepted |= hazards_waived_by_copy();
    else if (selection->request->copy)
        *out = hazard_of_copy_to_origin(letter, selection->config->limits.replays_per_letter,
                                        accepted);
    if (*out)
        return true;
    if (!find_reach(selection, route, &known, err))
        return false;
    if (!known)
        return true;
    if (!publishers_learn_reports(selection->publishers, selection->reader->db, target->broker,
                                  target->queue, err))
        return false;
    TargetReach reach = *known;
    reach.dead_end = publishers_dead_end(selection->publishers, letter, target);
    *out = hazard_of_target(&reach, letter, target, accepted);
    if (reach.is_drained && *selection->request->to)
        return target_refuse_drained(target->broker, target->queue, err);
    selection->without_consumer +=
        !*out && letter->origin->consumer.len == 0 && reach_fans_out(&reach, letter, target);
    if (*out && !selection->hazard_details[*out])
        selection->hazard_details[*out] = hazard_detail(selection->arena, *out, &reach, target);
    return true;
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

/* While its broker is out of reach, the letter stays as it is, and so is left out. */
static bool follow_pointer(Selection *selection, const Letter **letter, Arena *arena, Error *err)
{
    const Config *config = selection->config;
    if (!selection->publishers || !letter_is_bare_pointer(config, *letter, arena))
        return true;
    const BrokerConfig *broker = config_broker(config, (*letter)->origin->broker);
    const char **trouble = broker ? trouble_of(selection, broker) : NULL;
    if (!trouble || *trouble)
        return true;
    reader_disconnect(selection->reader);
    Error why;
    if (!pointer_fetch(config, selection->publishers, arena, letter, &why))
        *trouble = arena_strdup(selection->arena, why.message);
    return reader_connect(selection->reader, err);
}

/* Gives the letter's route, unless it is left out. */
static bool judge_route(Selection *selection, TargetOverride override, const Letter *letter,
                        Arena *arena, Route *route, OmissionReason *out, Error *err)
{
    const char *dispute = NULL;
    *out = selection_route(selection, letter, arena, route);
    if (*out == OMISSION_REASON__OMISSION_REASON_ORIGIN_DISPUTED) {
        dispute = dispute_describe(arena, letter->source);
    } else if (!*out && letter_origin_is_unweighed(letter) &&
               (!route->redirect ||
                redirect_reads_origin(&selection->config->redirects.items[route->redirect - 1])) &&
               !route_chosen_queue(selection->config, override, letter, arena)) {
        dispute = dispute_find(selection->rereader, letter, arena);
        if (!reader_connect(selection->reader, err))
            return false;
    }
    if (dispute) {
        *out = OMISSION_REASON__OMISSION_REASON_ORIGIN_DISPUTED;
        remark(selection->arena, &selection->disputes, dispute);
    }
    return true;
}

/* A queue that the caller has named is refused. Any other is not named to it. */
static bool judge_owner(Selection *selection, const Route *route, OmissionReason *out, Error *err)
{
    const Scope *scope = selection->reader->caller.scope;
    const Origin *target = route->target;
    if (*out || scope_owns_target(scope, target->broker, target->queue))
        return true;
    *out = OMISSION_REASON__OMISSION_REASON_TARGET_NOT_OWNED;
    return !*selection->request->to ||
           scope_require(scope, "to", target->broker, target->queue, err);
}

static bool judge_replay(Selection *selection, const Letter **letter, Arena *arena, Route *route,
                         OmissionReason *out, Error *err)
{
    return follow_pointer(selection, letter, arena, err) &&
           judge_route(selection, selection_override(selection), *letter, arena, route, out, err) &&
           judge_owner(selection, route, out, err) &&
           (*out || judge_target(selection, *letter, route, out, err));
}

static bool judge_return(Selection *selection, const Letter **letter, Arena *arena, Route *route,
                         OmissionReason *out, Error *err)
{
    *out = route_letter(selection->config, selection_override(selection), *letter, arena, route);
    return *out == OMISSION_REASON__OMISSION_REASON_TARGET_DRAINED
               ? return_refuse_drained((*letter)->source->broker, (*letter)->source->queue, err)
               : judge_owner(selection, route, out, err);
}

static bool looks_like_retry_counter(Arena *arena, const Header *header)
{
    if (header->depth > 0 || !header_names_retries(header))
        return false;
    /* A number as text, or as the four bytes that Kafka's clients write. */
    Bytes bytes = header_bytes(header);
    return (bytes.len == 4 && bytes.data[0] == 0) ||
           g_ascii_string_to_unsigned(bytes_to_text(arena, header_to_text(arena, header)), 10, 1,
                                      100000, NULL, NULL);
}

static void note_repair(Selection *selection, Id letter, const RepairResult *result, Arena *arena)
{
    if (!repair_is_sendable(result)) {
        if (!id_is_set(selection->refused_sample))
            selection->refused_sample = letter;
        return;
    }
    bool is_telling = result->outcome == REPAIR_BODY_CHANGED || !selection->request->repair ||
                      !*selection->request->repair->patch;
    if (is_telling && selection->sample_count < SAMPLES_MAX)
        selection->samples[selection->sample_count++] = letter;
    for (size_t i = 0; i < result->losses.count; i++)
        remark(selection->arena, &selection->losses, result->losses.items[i]);
    if (selection->request->return_to_source)
        return;
    for (size_t i = 0; i < result->repaired->n_headers; i++) {
        const Header *header = result->repaired->headers[i];
        if (looks_like_retry_counter(arena, header))
            remark(selection->arena, &selection->retry_headers, bytes_to_text(arena, header->name));
    }
}

static void identify(Selection *selection, const Letter *letter, const Route *route,
                     Candidate *candidate)
{
    const Origin *origin = letter->origin;
    selection->has_offsets |= id_is_set(candidate->values.offset);
    if (route->driver->ordered_by_offset && id_is_set(candidate->values.offset)) {
        candidate->in_lane = selection->follows_offsets = true;
        candidate->lane =
            digest_int64(DIGEST_OF(bytes_of_string(origin->broker), bytes_of_string(origin->queue),
                                   bytes_of(&origin->partition, sizeof origin->partition),
                                   bytes_of(&candidate->target, sizeof candidate->target)));
        candidate->lane_offset = origin->offset;
    }
    OncePerKind kind = selection->once_per.kind;
    if (kind == ONCE_PER_FIELD || kind == ONCE_PER_MESSAGE_ID)
        selection->without_key += !id_is_set(candidate->values.value);
}

/* Leaves `candidate->letter` unset for a letter that is left out, and holds no other back. */
static bool consider(Selection *selection, const Letter *letter, Arena *batch_arena,
                     Candidate *candidate, Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    TargetOverride override = selection_override(selection);
    Route route = {0};
    OmissionReason omission = judge_status(selection, letter);
    if (!omission && !(override.is_return ? judge_return : judge_replay)(selection, &letter, arena,
                                                                         &route, &omission, err))
        return false;
    if (!omission)
        candidate->values = once_per_values(&selection->once_per, letter, route.target);
    if (!omission && candidate->values.is_unknown)
        omission = OMISSION_REASON__OMISSION_REASON_UNDECODED;
    omission = ordering_place(&selection->ordering, letter, omission, batch_arena, candidate);
    if (omission) {
        selection->omitted[omission]++;
        bool is_barred = omission == OMISSION_REASON__OMISSION_REASON_TARGET_DRAINED ||
                         omission == OMISSION_REASON__OMISSION_REASON_TARGET_NOT_ALLOWED;
        return !is_barred ||
               target_override_check(selection->config, override, letter->origin->broker, err);
    }
    RepairResult result;
    if (!number_target(selection, route.target, &candidate->target, err) ||
        !repairer_apply(selection->repairer, letter, &route, FIXER_UNASKED, arena, &result, err))
        return false;
    candidate->letter = id_of(letter->id);
    candidate->cause = cause_id_of(letter->cause_id);
    candidate->revision = letter->revision;
    candidate->redirect = route.redirect;
    candidate->repair = (int)result.outcome;
    identify(selection, letter, &route, candidate);
    weigh_candidate(&selection->config->approval, selection->request->repair, letter, &result,
                    batch_arena, candidate);
    precedents_note_origin(selection, letter);
    if (candidate->is_ordered)
        ordering_set_lane(&route, result.repaired, candidate);
    note_repair(selection, candidate->letter, &result, arena);
    if (repair_is_sendable(&result) && !route.is_return)
        stale_note(selection->arena, &selection->stale,
                   dialects_replay_notes(arena, route.broker->dialects, BROKER_ANY, letter),
                   result.repaired, selection->start_us);
    selection->copies_in_logs += route.is_return && letter->source->offset_value_case;
    selection->candidates++;
    return true;
}

/* The limit ends the search only where no later letter can take an earlier one's place. */
static bool has_enough(Selection *selection)
{
    uint64_t limit = selection->request->limit;
    selection->is_limited = limit > 0 && selection->candidates >= limit &&
                            selection->once_per.kind == ONCE_PER_NOTHING &&
                            !selection->follows_offsets && !selection->ordering.order.is_set;
    return selection->is_limited;
}

static bool add_batch(Selection *selection, const FeedBatch *batch, Error *err)
{
    Candidate *candidates = ARENA_NEW(batch->arena, Candidate, batch->count);
    size_t taken = 0;
    for (size_t i = 0; i < batch->count && !has_enough(selection); i++) {
        if (!consider(selection, batch->letters[i], batch->arena, &candidates[taken], err))
            return false;
        taken += id_is_set(candidates[taken].letter);
    }
    return plan_add(selection->reader->db, selection->job, candidates, taken, err);
}

/* One batch is added while a second reader loads the next. */
typedef struct {
    Selection *selection;
    Feed *feed;
    Reader second_reader;
    FeedBatch loaded;
    FeedBatch next;
    bool is_done[SHARES];
    Error errors[SHARES];
} Turn;

static void take_half_of_turn(void *context, G_GNUC_UNUSED size_t share, size_t half)
{
    Turn *turn = context;
    Error *err = &turn->errors[half];
    turn->is_done[half] = half == 0 ? add_batch(turn->selection, &turn->loaded, err)
                                    : feed_next(turn->feed, &turn->second_reader, &turn->next, err);
}

static bool take_turn(Turn *turn, Error *err)
{
    Selection *selection = turn->selection;
    Reader *reader = selection->reader;
    /* A limit may be reached before the next batch. A rule's letters are in its transaction. */
    if (turn->loaded.count == 0 || !feed_has_more(turn->feed) || selection->request->limit > 0 ||
        db_in_transaction(reader->db) || !reader_fork(reader, &turn->second_reader))
        return add_batch(selection, &turn->loaded, err) &&
               (has_enough(selection) || !feed_has_more(turn->feed) ||
                feed_next(turn->feed, reader, &turn->next, err));
    threads_share(take_half_of_turn, turn, SHARES, SHARES);
    reader_disconnect(&turn->second_reader);
    if (!turn->is_done[0] || !turn->is_done[1])
        *err = turn->errors[turn->is_done[0]];
    return turn->is_done[0] && turn->is_done[1];
}

static bool add_letters(Selection *selection, Search search, IdList given, Error *err)
{
    g_autofree Feed *feed = g_new(Feed, 1);
    *feed = (Feed){.search = search,
                   .pending = given,
                   .loads_traces = redirects_read_traces(selection->config),
                   .replays_max = selection->config->limits.replays_per_letter,
                   .accepted = accepted_by(selection),
                   .is_copy = selection->request->copy,
                   .is_ordered = selection->ordering.order.is_set};
    Turn turn = {.selection = selection, .feed = feed, .next.arena = arena_new()};
    bool is_done = true;
    while (is_done && (turn.next.count > 0 || (feed_has_more(feed) && !has_enough(selection)))) {
        turn.loaded = turn.next;
        turn.next = (FeedBatch){.arena = arena_new()};
        is_done = take_turn(&turn, err);
        arena_free(turn.loaded.arena);
    }
    arena_free(turn.next.arena);
    for (size_t reason = 0; reason < OMISSION_REASONS; reason++)
        selection->omitted[reason] += feed->omitted[reason];
    selection->unknown = feed->search.unknown_count;
    return is_done;
}

static bool add_matches(Selection *selection, Error *err)
{
    Query *query = NULL;
    if (!query_parse(selection->arena, selection->request->query, &selection->config->keys,
                     id_time_us(selection->job), &query, err) ||
        !reader_check_query(selection->reader, query, err))
        return false;
    Search search = {.query = query, .oldest_first = true, .before = selection->job};
    return add_letters(selection, search, (IdList){0}, err) &&
           reader_archived_months(selection->reader, query, &selection->archived_months,
                                  &selection->archived_month_count, err);
}

static bool add_listed(Selection *selection, Error *err)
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
    return add_letters(selection, (Search){.finished = true}, (IdList){ids, distinct}, err);
}

/* A field that no letter has is most likely misspelt, and would let every duplicate through. */
static bool check_once_per(const Selection *selection, Error *err)
{
    return selection->once_per.kind != ONCE_PER_FIELD ||
           selection->without_key < selection->candidates ||
           error_set(err, ERROR_INVALID,
                     "none of the letters has %.200s: check its spelling and letter case, or leave "
                     "--once-per out",
                     selection->request->once_per);
}

bool selection_run(Selection *selection, Error *err)
{
    selection->broker_troubles =
        ARENA_NEW(selection->arena, const char *, selection->config->brokers.count);
    return (selection->request->n_letter_ids > 0 ? add_listed(selection, err)
                                                 : add_matches(selection, err)) &&
           ordering_check(&selection->ordering, err) &&
           (selection->once_per.kind == ONCE_PER_NOTHING || selection->candidates == 0 ||
            (check_once_per(selection, err) && precedents_add(selection, err)));
}
