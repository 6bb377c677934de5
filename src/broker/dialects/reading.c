/* broker/dialects/reading.c: from a dialect's picks to a claim and a failure. */
#include "broker/dialects/reading.h"

#include "broker/dialects/names.h"
#include "letter/cause/trace/trace.h"

static OriginBasis basis_of(const Pick *pick)
{
    switch (pick->place) {
    case PLACE_DEAD_LETTER_QUEUE:
        return ORIGIN_BASIS__ORIGIN_BASIS_QUEUE_NAME;
    case PLACE_DELIVERY_EXCHANGE:
    case PLACE_DELIVERY_KEY:
        return ORIGIN_BASIS__ORIGIN_BASIS_DELIVERY;
    default:
        return ORIGIN_BASIS__ORIGIN_BASIS_DIALECT;
    }
}

/* The queue that a pick names, or "" when that cannot be an origin. */
static const char *read_queue(const Picker *picker, const Pick *pick)
{
    Bytes dead_letter_queue = bytes_of_string(picker->letter->source->queue);
    Bytes name;
    if (!pick_read(picker, pick, &name) || bytes_equal(name, dead_letter_queue) ||
        name_matches_any(name, picker->dialect->never_origin))
        return "";
    /* A key such as "errors" may name another copy of this dead-letter queue. */
    if (basis_of(pick) == ORIGIN_BASIS__ORIGIN_BASIS_DELIVERY &&
        name_says(name, name_stem(dead_letter_queue)) & (SAYS_DEAD | SAYS_PARKED))
        return "";
    return dialect_name(picker->arena, name);
}

/* Where the broker does not tell, the dead-letter queue's name is believed. */
static bool may_exist(const Pick *pick, Presence presence)
{
    return presence == PRESENCE_UNTOLD && pick->place == PLACE_DEAD_LETTER_QUEUE;
}

/* Whether the broker's answer could not change the choice. */
static bool needs_no_proof(const Picker *picker, size_t index, const char *queue)
{
    Picks picks = picker->dialect->origin;
    if (picks.items[index].if_exists)
        return false;
    for (size_t i = index + 1;
         basis_of(&picks.items[index]) != ORIGIN_BASIS__ORIGIN_BASIS_DIALECT && i < picks.count;
         i++) {
        const char *other = read_queue(picker, &picks.items[i]);
        if (*other && !g_str_equal(other, queue))
            return false;
    }
    return true;
}

/* What a header states is taken. Of guesses, the first that the broker has; else the first. */
static void read_origin(const Picker *picker, QueueLookup lookup, DialectClaim *claim)
{
    Picks picks = picker->dialect->origin;
    for (size_t i = 0; i < picks.count; i++) {
        const Pick *pick = &picks.items[i];
        const char *queue = read_queue(picker, pick);
        if (!*queue)
            continue;
        bool is_first = !*claim->queue;
        Presence presence = is_first && needs_no_proof(picker, i, queue)
                                ? PRESENCE_EXISTS
                                : queue_presence(lookup, queue);
        if (presence == PRESENCE_UNANSWERED) {
            claim->queue = "";
            return;
        }
        if (presence >= PRESENCE_EXISTS ||
            (is_first && (!pick->if_exists || may_exist(pick, presence)))) {
            claim->queue = queue;
            claim->basis = basis_of(pick);
        }
        if (presence >= PRESENCE_EXISTS)
            return;
    }
}

static void read_failure(const Picker *picker, Failure *failure)
{
    const Dialect *dialect = picker->dialect;
    failure->reason = dialect_parse_reason(picks_text(picker, dialect->reason));
    failure->type = picks_text(picker, dialect->type);
    failure->text = picks_text(picker, dialect->text);
    failure->stack_trace = picks_text(picker, dialect->trace);
    failure->code = picks_text(picker, dialect->code);
    failure->time = picks_time(picker, dialect->time);
    if (dialect->type.count + dialect->text.count == 0 && failure->stack_trace.len > 0) {
        Exception root = stack_trace_read(failure->stack_trace).root;
        failure->type = root.type;
        failure->text = root.text;
    }
}

static Reading read_dialect(Picker picker, QueueLookup lookup, const BrokerSigns *broker)
{
    const Dialect *dialect = picker.dialect;
    Reading reading = {.picker = picker, .claim = {.queue = ""}};
    DialectClaim *claim = &reading.claim;
    const Failure *failure = &reading.failure;
    read_failure(&picker, &reading.failure);
    claim->time = failure->time;
    claim->tells_failure =
        failure->reason ||
        failure->type.len + failure->text.len + failure->stack_trace.len + failure->code.len > 0;
    claim->is_at_home =
        name_matches_any(bytes_of_string(picker.letter->source->queue), dialect->parks_in);
    claim->has_route = picks_hold(&picker, dialect->exchange);
    claim->exchange = dialect_name(picker.arena, picks_text(&picker, dialect->exchange));
    claim->routing_key = picks_text(&picker, dialect->routing_key);
    const char *routed =
        claim->has_route && broker->queue_of_route
            ? broker->queue_of_route(picker.arena, claim->exchange, claim->routing_key)
            : "";
    /* A route that leads to one queue saves guessing. */
    read_origin(&picker, *routed ? (QueueLookup){0} : lookup, claim);
    if (*routed && claim->basis != ORIGIN_BASIS__ORIGIN_BASIS_DIALECT) {
        claim->queue = routed;
        claim->basis = ORIGIN_BASIS__ORIGIN_BASIS_DIALECT;
    }
    if (broker->full_name)
        claim->queue = broker->full_name(picker.arena, claim->queue);
    reading.position = broker->keeps_header_order ? picks_position(&picker, dialect->when) : 0;
    return reading;
}

static int rank_of(const Reading *reading)
{
    const DialectClaim *claim = &reading->claim;
    bool says_something = *claim->queue || claim->tells_failure;
    return says_something ? 1 + claim->is_at_home + 2 * !reading->picker.dialect->is_built_in : 0;
}

static int compare_readings(const void *a, const void *b, G_GNUC_UNUSED void *context)
{
    const Reading *one = a;
    const Reading *other = b;
    if (rank_of(one) != rank_of(other))
        return rank_of(other) - rank_of(one);
    return (other->position > one->position) - (other->position < one->position);
}

Reading *readings_of(Arena *arena, DialectSet fitting, const Letter *letter,
                     const BrokerSigns *broker, QueueLookup lookup)
{
    if (fitting.count == 0)
        return NULL;
    Reading *readings = ARENA_NEW(arena, Reading, fitting.count);
    size_t latest = 0;
    for (size_t i = 0; i < fitting.count; i++) {
        const Picker picker = {.arena = arena, .letter = letter, .dialect = fitting.items[i]};
        readings[i] = read_dialect(picker, lookup, broker);
        if (*readings[i].claim.queue)
            latest = MAX(latest, readings[i].position);
    }
    for (size_t i = 0; i < fitting.count; i++)
        readings[i].claim.is_newest = latest > 0 && readings[i].position == latest;
    g_qsort_with_data(readings, (int)fitting.count, sizeof *readings, compare_readings, NULL);
    return readings;
}
