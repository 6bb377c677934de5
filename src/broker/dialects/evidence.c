/* broker/dialects/evidence.c: finds the death and the claim that could be this failure's, and then
 * asks whether they, the delivery and the dead-letter queue's name agree. */
#include "broker/dialects/evidence.h"

#include "broker/dialects/dialect.h"
#include "broker/dialects/names.h"

typedef struct {
    Arena *arena;
    const OriginSigns *signs;
    Bytes dead_letter_queue;
    Bytes stem;
    /* The latest death that was not in a delay queue, or NULL. */
    const Death *death;
    const char *death_queue;
    /* An earlier refusal, when `death` may be in a delay queue after all. */
    const Death *rival_death;
    const DialectClaim *claim; /* The best that names a queue, or NULL. */
    const DialectClaim *rival_claim;
} Weighing;

bool death_is_refusal(const Death *death)
{
    return death->reason == REASON__REASON_REJECTED ||
           death->reason == REASON__REASON_DELIVERY_LIMIT;
}

const Death *origin_death_in(const OriginSigns *signs, const char *queue)
{
    const Death *found = NULL;
    for (size_t i = 0; i < signs->death_count; i++) {
        const Death *death = signs->deaths[i];
        if (bytes_is(death->queue, queue) &&
            (!found || (!death_is_refusal(found) && death_is_refusal(death))))
            found = death;
    }
    return found;
}

bool name_matches_any(Bytes name, TextList patterns)
{
    for (size_t i = 0; i < patterns.count; i++)
        if (bytes_match(name, patterns.items[i]))
            return true;
    return false;
}

static bool starts_with(Bytes name, Bytes start)
{
    return start.len > 0 && bytes_equal(bytes_slice(name, 0, start.len), start);
}

static Presence presence_of(const Weighing *weighing, Bytes queue)
{
    const char *name = dialect_name(weighing->arena, queue);
    return *name ? queue_presence(weighing->signs->lookup, name) : PRESENCE_MISSING;
}

static bool is_never_origin(const Weighing *weighing, Bytes queue)
{
    return bytes_equal(queue, weighing->dead_letter_queue) ||
           name_matches_any(queue, weighing->signs->never_origin);
}

/* The dead-letter queue is named after it, or the message came there under its name. */
static bool is_vouched_for(const Weighing *weighing, Bytes queue)
{
    Bytes rest = bytes_slice(queue, weighing->stem.len, queue.len);
    bool is_stem = starts_with(queue, weighing->stem) &&
                   (rest.len == 0 || bytes_is(bytes_slice(rest, 1, rest.len), "queue"));
    return is_stem || (queue.len > 0 && bytes_equal(queue, weighing->signs->source->routing_key));
}

/* It retries for the queue that the dead-letter queue is named after. */
static bool delays_stem(const Weighing *weighing, Bytes queue)
{
    return weighing->stem.len > 0 && bytes_equal(name_before_delay(queue), weighing->stem);
}

/* As orders-retry-1000 is. Without a number it may be where operators send what is to be retried.
 */
static bool is_retry_step(Bytes queue)
{
    return name_before_delay(queue).len > 0 && g_ascii_isdigit(queue.data[queue.len - 1]);
}

static bool has_key(const Death *death, Bytes key)
{
    for (size_t i = 0; i < death->n_routing_keys; i++)
        if (bytes_equal(death->routing_keys[i], key))
            return true;
    return false;
}

/* The first refusal after the death at `index` in the list, and so before it in time; or NULL. */
static const Death *refusal_before(const OriginSigns *signs, size_t index)
{
    for (size_t i = index + 1; i < signs->death_count; i++)
        if (death_is_refusal(signs->deaths[i]))
            return signs->deaths[i];
    return NULL;
}

/* A delay queue, or another dead-letter queue, through which the message only passed. */
static bool only_passed_through(const Weighing *weighing, size_t index)
{
    const OriginSigns *signs = weighing->signs;
    const Death *death = signs->deaths[index];
    const Death *refusal = refusal_before(signs, index);
    if (is_never_origin(weighing, death->queue))
        return true;
    if (!signs->has_delay_queues || (refusal && bytes_equal(refusal->queue, death->queue)))
        return false;
    if (death_is_refusal(death))
        return refusal && name_says(death->queue, refusal->queue) & SAYS_DEAD;
    unsigned says = name_says(death->queue, refusal ? refusal->queue : weighing->dead_letter_queue);
    bool follows_refusal = refusal && refusal == signs->deaths[index + 1];
    if (follows_refusal && (says || (death->count > 1 && refusal->count > 1)))
        return true;
    return says & (SAYS_DELAY | SAYS_DEAD) &&
           presence_of(weighing, death->queue) != PRESENCE_CONSUMED;
}

/* Whether `refusal` may have dead-lettered the message into the queue of `death`. */
static bool may_lead_to(const Death *refusal, const Death *death)
{
    bool kept_key = death->n_routing_keys > 0 && has_key(refusal, death->routing_keys[0]) &&
                    !bytes_equal(refusal->exchange, death->exchange);
    return kept_key || starts_with(death->queue, refusal->queue) ||
           name_says(death->exchange, refusal->queue) & (SAYS_DEAD | SAYS_DELAY);
}

static void choose_death(Weighing *weighing)
{
    const OriginSigns *signs = weighing->signs;
    size_t index = 0;
    while (index < signs->death_count && only_passed_through(weighing, index))
        index++;
    if (index == signs->death_count)
        return;
    const Death *death = signs->deaths[index];
    weighing->death_queue = dialect_name(weighing->arena, death->queue);
    if (!*weighing->death_queue)
        return;
    weighing->death = death;
    const Death *refusal = refusal_before(signs, index);
    if (!refusal || death_is_refusal(death) || bytes_equal(refusal->queue, death->queue) ||
        is_vouched_for(weighing, death->queue))
        return;
    if (is_vouched_for(weighing, refusal->queue) ||
        (refusal == signs->deaths[index + 1] && may_lead_to(refusal, death)))
        weighing->rival_death = refusal;
}

/* Nothing happened to the message after it, so the broker itself may have brought it here. */
static bool death_is_latest(const Weighing *weighing)
{
    return weighing->death == weighing->signs->deaths[0];
}

static bool death_is_vouched_for(const Weighing *weighing)
{
    const Source *source = weighing->signs->source;
    bool kept_key = *source->exchange && source->routing_key.len > 0 &&
                    has_key(weighing->death, source->routing_key);
    return is_vouched_for(weighing, weighing->death->queue) ||
           (kept_key && death_is_latest(weighing));
}

/* A framework that gives up after a retry loop names the way back from the delay queue. */
static bool route_fits_death(const Weighing *weighing, const DialectClaim *claim)
{
    const Death *death = weighing->death;
    if (!claim->has_route || death->n_routing_keys == 0 ||
        bytes_equal(claim->routing_key, death->queue))
        return true;
    if (claim->routing_key.len == 0)
        return bytes_is(death->exchange, claim->exchange) ||
               name_says(bytes_of_string(claim->exchange), death->queue) &
                   (SAYS_DELAY | SAYS_MAYBE_DELAY);
    return has_key(death, claim->routing_key) ||
           has_key(weighing->signs->deaths[0], claim->routing_key);
}

static bool is_guess(const DialectClaim *claim)
{
    return claim->basis != ORIGIN_BASIS__ORIGIN_BASIS_DIALECT;
}

/* By the broker's record, or by its name when the dead-letter queue's tells no better. */
static bool is_delay_queue(const Weighing *weighing, Bytes queue)
{
    const OriginSigns *signs = weighing->signs;
    for (size_t i = 0; i < signs->death_count; i++)
        if (bytes_equal(signs->deaths[i]->queue, queue))
            return only_passed_through(weighing, i);
    return is_retry_step(queue) && !delays_stem(weighing, queue) &&
           !is_vouched_for(weighing, queue);
}

static bool names_origin(const Weighing *weighing, const DialectClaim *claim)
{
    Bytes queue = bytes_of_string(claim->queue);
    if (queue.len == 0 || is_never_origin(weighing, queue) || is_delay_queue(weighing, queue))
        return false;
    /* The broker's record is better than the guess of a queue that is not there. */
    return !is_guess(claim) || !weighing->death ||
           g_str_equal(claim->queue, weighing->death_queue) ||
           presence_of(weighing, queue) >= PRESENCE_EXISTS;
}

static void choose_claim(Weighing *weighing)
{
    const OriginSigns *signs = weighing->signs;
    for (const DialectClaim *claim = signs->claims;
         claim && claim < signs->claims + signs->claim_count; claim++) {
        const DialectClaim *best = weighing->claim;
        if (!names_origin(weighing, claim) || (best && g_str_equal(best->queue, claim->queue)))
            continue;
        bool is_vouched = is_vouched_for(weighing, bytes_of_string(claim->queue));
        bool best_is_vouched = best && is_vouched_for(weighing, bytes_of_string(best->queue));
        if (!best || (is_vouched && !best_is_vouched && !is_guess(claim))) {
            weighing->claim = claim;
            weighing->rival_claim = NULL;
        } else if (!best_is_vouched && !best->is_newest && best->is_at_home == claim->is_at_home) {
            weighing->rival_claim = claim;
        }
    }
}

/* Such as orders-ledger beside orders-dlt, where one consumer of orders takes its replays. */
static bool is_side_queue(const Weighing *weighing, Bytes queue)
{
    return starts_with(queue, weighing->stem) &&
           (weighing->signs->was_replayed || name_before_delay(queue).len > 0);
}

/* Whether the dead-letter queue is named after another queue than this one, which is there. */
static bool name_disputes(const Weighing *weighing, const char *queue)
{
    Bytes stem = weighing->stem;
    if (stem.len == 0 || is_side_queue(weighing, bytes_of_string(queue)) ||
        is_vouched_for(weighing, bytes_of_string(queue)) || is_never_origin(weighing, stem) ||
        name_says(stem, bytes_of_string(queue)) & (SAYS_DELAY | SAYS_DEAD))
        return false;
    Presence presence = presence_of(weighing, stem);
    return presence >= PRESENCE_EXISTS || presence == PRESENCE_UNANSWERED;
}

static void add_candidate(Arena *arena, OriginVerdict *verdict, Bytes queue, OriginBasis basis)
{
    for (size_t i = 0; i < verdict->candidate_count; i++)
        if (bytes_is(queue, verdict->candidates[i]->queue))
            return;
    OriginCandidate *candidate = PROTO_NEW(arena, origin_candidate);
    candidate->queue = dialect_name(arena, queue);
    candidate->basis = basis;
    if (*candidate->queue)
        ARENA_APPEND(arena, verdict->candidates, verdict->candidate_count, candidate);
}

static OriginVerdict without_origin(const Weighing *weighing, OriginBasis basis)
{
    const OriginSigns *signs = weighing->signs;
    const DialectClaim *first = signs->claim_count > 0 ? signs->claims : NULL;
    OriginVerdict verdict = {basis, "", .death = weighing->death,
                             .claim = weighing->claim ? weighing->claim : first};
    const DialectClaim *claims[] = {weighing->claim, weighing->rival_claim};
    const Death *deaths[] = {weighing->death, weighing->rival_death};
    for (size_t i = 0; i < G_N_ELEMENTS(claims) && claims[i]; i++)
        add_candidate(weighing->arena, &verdict, bytes_of_string(claims[i]->queue),
                      claims[i]->basis);
    for (size_t i = 0; i < G_N_ELEMENTS(deaths) && deaths[i]; i++)
        add_candidate(weighing->arena, &verdict, deaths[i]->queue,
                      ORIGIN_BASIS__ORIGIN_BASIS_DEATH);
    if (name_disputes(weighing, verdict.candidate_count > 0 ? verdict.candidates[0]->queue : ""))
        add_candidate(weighing->arena, &verdict, weighing->stem,
                      ORIGIN_BASIS__ORIGIN_BASIS_QUEUE_NAME);
    return verdict;
}

static OriginVerdict disputed(const Weighing *weighing)
{
    return without_origin(weighing, ORIGIN_BASIS__ORIGIN_BASIS_DISPUTED);
}

static OriginVerdict by_claim(const Weighing *weighing)
{
    const DialectClaim *claim = weighing->claim;
    Bytes queue = bytes_of_string(claim->queue);
    if (!weighing->rival_claim && is_retry_step(queue) && delays_stem(weighing, queue) &&
        presence_of(weighing, weighing->stem) >= PRESENCE_EXISTS)
        return (OriginVerdict){ORIGIN_BASIS__ORIGIN_BASIS_QUEUE_NAME,
                               dialect_name(weighing->arena, weighing->stem), .claim = claim};
    if (weighing->rival_claim || (!is_guess(claim) && name_disputes(weighing, claim->queue)))
        return disputed(weighing);
    return (OriginVerdict){claim->basis, claim->queue, .claim = claim,
                           .death = origin_death_in(weighing->signs, claim->queue)};
}

/* The first that does not tell of another queue's failure, or NULL. */
static const DialectClaim *claim_fitting_death(const Weighing *weighing)
{
    for (size_t i = 0; i < weighing->signs->claim_count; i++) {
        const DialectClaim *claim = &weighing->signs->claims[i];
        bool names_this = g_str_equal(claim->queue, weighing->death_queue);
        if (names_this && !is_guess(claim))
            return claim;
        if ((names_this || !names_origin(weighing, claim)) &&
            (!death_is_latest(weighing) || route_fits_death(weighing, claim)))
            return claim;
    }
    return NULL;
}

static OriginVerdict by_death(const Weighing *weighing)
{
    /* Several queues may share a dead-letter queue that is named after one of them. */
    bool was_dead_lettered =
        death_is_latest(weighing) &&
        (*weighing->signs->source->exchange ||
         !(name_says(weighing->dead_letter_queue, weighing->stem) & SAYS_PARKED));
    if (weighing->rival_death ||
        (!was_dead_lettered && name_disputes(weighing, weighing->death_queue)))
        return disputed(weighing);
    return (OriginVerdict){ORIGIN_BASIS__ORIGIN_BASIS_DEATH, weighing->death_queue,
                           .death = weighing->death, .claim = claim_fitting_death(weighing)};
}

/* They name different queues, so one of them is inherited. */
static OriginVerdict claim_against_death(const Weighing *weighing)
{
    const DialectClaim *claim = weighing->claim;
    const Timestamp *died = weighing->death->time;
    bool is_latest = death_is_latest(weighing);
    if (is_guess(claim))
        return is_latest || route_fits_death(weighing, claim) ? disputed(weighing)
                                                              : by_claim(weighing);
    bool for_claim = is_vouched_for(weighing, bytes_of_string(claim->queue));
    bool for_death = death_is_vouched_for(weighing);
    if (!for_claim && !for_death && claim->time && died) {
        for_claim = claim->time->seconds > died->seconds;
        for_death = claim->time->seconds < died->seconds && is_latest && !claim->is_at_home;
    }
    if (!for_claim && !for_death)
        for_claim = claim->is_at_home || !is_latest;
    return for_claim == for_death ? disputed(weighing)
           : for_claim            ? by_claim(weighing)
                                  : by_death(weighing);
}

static bool any_claim_tells_failure(const OriginSigns *signs)
{
    for (size_t i = 0; i < signs->claim_count; i++)
        if (signs->claims[i].tells_failure)
            return true;
    return false;
}

/* An alternate exchange leaves no mark: the message has the exchange and key that it was sent to.
 */
static bool came_as_it_was_sent(const Weighing *weighing)
{
    const Source *source = weighing->signs->source;
    Bytes exchange = bytes_of_string(source->exchange);
    /* A key such as "payment.failed" is an event's, unless the queue has such a name too. */
    unsigned parking_key =
        SAYS_DEAD | (name_says(weighing->dead_letter_queue, weighing->stem) & SAYS_PARKED);
    return *source->exchange && !g_str_equal(source->exchange, source->queue) &&
           !bytes_is(source->routing_key, source->queue) &&
           !(name_says(exchange, weighing->stem) & (SAYS_DEAD | SAYS_PARKED)) &&
           !(name_says(exchange, weighing->dead_letter_queue) & SAYS_UNROUTABLE) &&
           !(name_says(source->routing_key, BYTES("")) & parking_key);
}

static bool is_unroutable(const Weighing *weighing)
{
    const OriginSigns *signs = weighing->signs;
    if (!came_as_it_was_sent(weighing))
        return false;
    if (name_says(weighing->dead_letter_queue, bytes_of_string(signs->source->exchange)) &
        SAYS_UNROUTABLE)
        return !weighing->death || !death_is_vouched_for(weighing);
    return signs->death_count == 0 && !weighing->claim && !any_claim_tells_failure(signs) &&
           !name_disputes(weighing, "");
}

/* Whether something else than the chosen death may have brought the message here. */
static bool death_may_be_inherited(const Weighing *weighing)
{
    const OriginSigns *signs = weighing->signs;
    if (death_is_vouched_for(weighing))
        return false;
    for (size_t i = 0; i < signs->claim_count; i++)
        if (!route_fits_death(weighing, &signs->claims[i]))
            return true;
    return !death_is_latest(weighing) && !any_claim_tells_failure(signs) &&
           came_as_it_was_sent(weighing);
}

OriginVerdict origin_weigh(Arena *arena, const OriginSigns *signs)
{
    Weighing weighing = {arena, signs, .dead_letter_queue = bytes_of_string(signs->source->queue)};
    weighing.stem = name_stem(weighing.dead_letter_queue);
    choose_death(&weighing);
    choose_claim(&weighing);
    const DialectClaim *claim = weighing.claim;
    if (is_unroutable(&weighing))
        return (OriginVerdict){ORIGIN_BASIS__ORIGIN_BASIS_DELIVERY, "", .is_unroutable = true};
    if (!weighing.death)
        return claim ? by_claim(&weighing)
                     : without_origin(&weighing, ORIGIN_BASIS__ORIGIN_BASIS_NONE);
    if (!claim)
        return death_may_be_inherited(&weighing) ? disputed(&weighing) : by_death(&weighing);
    if (!g_str_equal(claim->queue, weighing.death_queue))
        return claim_against_death(&weighing);
    return is_guess(claim) || death_is_latest(&weighing) ? by_death(&weighing)
                                                         : by_claim(&weighing);
}
