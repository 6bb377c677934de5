/* broker/dialects/evidence.c: finds the death and the claim that could be this failure's, and then
 * asks whether they, the delivery and the dead-letter queue's name agree. */
#include "broker/dialects/evidence.h"

#include "broker/dialects/dialect.h"
#include "broker/dialects/history.h"
#include "broker/dialects/names.h"

typedef struct {
    Arena *arena;
    const OriginSigns *signs;
    Bytes dead_letter_queue;
    History history;
    const char *death_queue;
    const DialectClaim *claim; /* The best that names a queue, or NULL. */
    const DialectClaim *rival_claim;
} Weighing;

/* It retries for the queue that the dead-letter queue is named after. */
static bool delays_stem(const Weighing *weighing, Bytes queue)
{
    return weighing->signs->stem.len > 0 &&
           bytes_equal(name_before_delay(queue), weighing->signs->stem);
}

/* As orders-retry-1000 is. Without a number it may be where operators send what is to be retried.
 */
static bool is_retry_step(Bytes queue)
{
    return name_before_delay(queue).len > 0 && g_ascii_isdigit(queue.data[queue.len - 1]);
}

static void choose_death(Weighing *weighing)
{
    History history = history_read(weighing->arena, weighing->signs);
    if (!history.death)
        return;
    weighing->death_queue = dialect_name(weighing->arena, history.death->queue);
    if (*weighing->death_queue)
        weighing->history = history;
}

/* Nothing happened to the message after it, so the broker itself may have brought it here. */
static bool death_is_latest(const Weighing *weighing)
{
    return weighing->history.death == weighing->signs->deaths[0];
}

/* Its retries were over before the latest death. */
static bool death_is_outrun(const Weighing *weighing)
{
    const History *history = &weighing->history;
    return history->rival_count > 0 &&
           history->rivals[history->rival_count - 1] == weighing->signs->deaths[0];
}

static bool death_is_vouched_for(const Weighing *weighing)
{
    const Source *source = weighing->signs->source;
    bool kept_key = *source->exchange && source->routing_key.len > 0 &&
                    death_has_key(weighing->history.death, source->routing_key);
    return signs_vouch_for(weighing->signs, weighing->history.death->queue) ||
           (kept_key && death_is_latest(weighing));
}

/* A framework that gives up after a retry loop names the way back from the delay queue. */
static bool route_fits_death(const Weighing *weighing, const DialectClaim *claim)
{
    const Death *death = weighing->history.death;
    if (!claim->has_route || death->n_routing_keys == 0 ||
        bytes_equal(claim->routing_key, death->queue))
        return true;
    if (claim->routing_key.len == 0)
        return bytes_is(death->exchange, claim->exchange) ||
               name_says(bytes_of_string(claim->exchange), death->queue) &
                   (SAYS_DELAY | SAYS_MAYBE_DELAY);
    return death_has_key(death, claim->routing_key) ||
           death_has_key(weighing->signs->deaths[0], claim->routing_key);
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
            return history_only_passed(signs, signs->deaths[i]);
    return is_retry_step(queue) && !delays_stem(weighing, queue) &&
           !signs_vouch_for(weighing->signs, queue);
}

static bool names_origin(const Weighing *weighing, const DialectClaim *claim)
{
    Bytes queue = bytes_of_string(claim->queue);
    if (queue.len == 0 || signs_rule_out(weighing->signs, queue) || is_delay_queue(weighing, queue))
        return false;
    /* The broker's record is better than the guess of a queue that is not there. */
    return !is_guess(claim) || !weighing->history.death ||
           g_str_equal(claim->queue, weighing->death_queue) ||
           signs_presence(weighing->signs, queue) >= PRESENCE_EXISTS;
}

static void choose_claim(Weighing *weighing)
{
    const OriginSigns *signs = weighing->signs;
    for (const DialectClaim *claim = signs->claims;
         claim && claim < signs->claims + signs->claim_count; claim++) {
        const DialectClaim *best = weighing->claim;
        if (!names_origin(weighing, claim) || (best && g_str_equal(best->queue, claim->queue)))
            continue;
        bool is_vouched = signs_vouch_for(weighing->signs, bytes_of_string(claim->queue));
        bool best_is_vouched =
            best && signs_vouch_for(weighing->signs, bytes_of_string(best->queue));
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
    return name_starts_with(queue, weighing->signs->stem) &&
           (weighing->signs->was_replayed || name_before_delay(queue).len > 0);
}

/* Whether the dead-letter queue is named after another queue than this one, which is there. */
static bool name_disputes(const Weighing *weighing, const char *queue)
{
    Bytes stem = weighing->signs->stem;
    if (stem.len == 0 || is_side_queue(weighing, bytes_of_string(queue)) ||
        signs_vouch_for(weighing->signs, bytes_of_string(queue)) ||
        signs_rule_out(weighing->signs, stem) ||
        name_says(stem, bytes_of_string(queue)) & (SAYS_DELAY | SAYS_DEAD))
        return false;
    Presence presence = signs_presence(weighing->signs, stem);
    return presence >= PRESENCE_EXISTS || presence == PRESENCE_UNANSWERED;
}

/* For a name with no word that dlo knows: the queue that its start names, if that is there. */
static Bytes namesake(const Weighing *weighing)
{
    if (weighing->signs->stem.len > 0)
        return weighing->signs->stem;
    Bytes start = name_before_last_word(weighing->dead_letter_queue);
    return signs_presence(weighing->signs, start) >= PRESENCE_EXISTS ? start : BYTES("");
}

/* After a delay queue an application put the message here. Only this queue's name can tell whether
 * that was the one that the broker's record names, so it need not name a queue that exists. */
static bool may_be_parked_by_another(const Weighing *weighing)
{
    const Death *death = weighing->history.death;
    Bytes name = weighing->dead_letter_queue;
    if (!death || death_is_latest(weighing) || signs_vouch_for(weighing->signs, death->queue))
        return false;
    bool has_mark = name_says(name, BYTES("")) & (SAYS_DEAD | SAYS_PARKED);
    return name_points_away(has_mark ? name : namesake(weighing), death->queue);
}

/* An alternate exchange leaves no mark: the message has the exchange and key that it was sent to.
 */
static bool came_as_it_was_sent(const Weighing *weighing)
{
    const Source *source = weighing->signs->source;
    Bytes exchange = bytes_of_string(source->exchange);
    /* A key such as "payment.failed" is an event's, unless the queue has such a name too. */
    unsigned parking_key =
        SAYS_DEAD | (name_says(weighing->dead_letter_queue, weighing->signs->stem) & SAYS_PARKED);
    return *source->exchange && !g_str_equal(source->exchange, source->queue) &&
           !bytes_is(source->routing_key, source->queue) &&
           !(name_says(exchange, weighing->signs->stem) & (SAYS_DEAD | SAYS_PARKED)) &&
           !(name_says(exchange, weighing->dead_letter_queue) & SAYS_UNROUTABLE) &&
           !(name_says(source->routing_key, BYTES("")) & parking_key);
}

/* Then whatever the headers tell was over before the message was sent on. */
static bool may_be_unroutable(const Weighing *weighing)
{
    /* Spring sends a failure on under "error." and its old key. */
    const Source *source = weighing->signs->source;
    bool has_error_key =
        weighing->signs->claim_count > 0 && name_starts_with(source->routing_key, BYTES("error."));
    return came_as_it_was_sent(weighing) && !has_error_key &&
           !(weighing->history.death && death_is_latest(weighing));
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

/* A delay queue stands for the queue that it is named after. */
static void add_death_candidates(const Weighing *weighing, OriginVerdict *verdict)
{
    const OriginSigns *signs = weighing->signs;
    const History *history = &weighing->history;
    Bytes served = (!history->death || death_is_outrun(weighing)) && signs->death_count > 0
                       ? name_before_any_delay(signs->deaths[0]->queue)
                       : BYTES("");
    if (signs_presence(signs, served) < PRESENCE_EXISTS)
        served = BYTES("");
    if (history->death)
        add_candidate(weighing->arena, verdict, history->death->queue,
                      ORIGIN_BASIS__ORIGIN_BASIS_DEATH);
    for (size_t i = 0; i < history->rival_count; i++)
        if (served.len == 0 || history->rivals[i] != signs->deaths[0])
            add_candidate(weighing->arena, verdict, history->rivals[i]->queue,
                          ORIGIN_BASIS__ORIGIN_BASIS_DEATH);
    add_candidate(weighing->arena, verdict, served, ORIGIN_BASIS__ORIGIN_BASIS_DEATH);
}

static OriginVerdict without_origin(const Weighing *weighing, OriginBasis basis)
{
    const OriginSigns *signs = weighing->signs;
    const DialectClaim *first = signs->claim_count > 0 ? signs->claims : NULL;
    OriginVerdict verdict = {basis, "", .death = weighing->history.death,
                             .claim = weighing->claim ? weighing->claim : first};
    const DialectClaim *claims[] = {weighing->claim, weighing->rival_claim};
    for (size_t i = 0; i < G_N_ELEMENTS(claims) && claims[i]; i++)
        add_candidate(weighing->arena, &verdict, bytes_of_string(claims[i]->queue),
                      claims[i]->basis);
    add_death_candidates(weighing, &verdict);
    if (name_disputes(weighing, verdict.candidate_count > 0 ? verdict.candidates[0]->queue : ""))
        add_candidate(weighing->arena, &verdict, weighing->signs->stem,
                      ORIGIN_BASIS__ORIGIN_BASIS_QUEUE_NAME);
    if (may_be_parked_by_another(weighing))
        add_candidate(weighing->arena, &verdict, namesake(weighing),
                      ORIGIN_BASIS__ORIGIN_BASIS_QUEUE_NAME);
    if (basis == ORIGIN_BASIS__ORIGIN_BASIS_DISPUTED && may_be_unroutable(weighing))
        add_candidate(weighing->arena, &verdict, bytes_of_string(signs->source->exchange),
                      ORIGIN_BASIS__ORIGIN_BASIS_DELIVERY);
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
        signs_presence(weighing->signs, weighing->signs->stem) >= PRESENCE_EXISTS)
        return (OriginVerdict){ORIGIN_BASIS__ORIGIN_BASIS_QUEUE_NAME,
                               dialect_name(weighing->arena, weighing->signs->stem),
                               .claim = claim};
    bool may_be_inherited = may_be_unroutable(weighing) && !claim->is_at_home &&
                            !signs_vouch_for(weighing->signs, queue);
    if (weighing->rival_claim ||
        (!is_guess(claim) && (may_be_inherited || name_disputes(weighing, claim->queue))))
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
    bool was_dead_lettered = death_is_latest(weighing) && !signs_show_parking(weighing->signs);
    const DialectClaim *claim = claim_fitting_death(weighing);
    bool parker_is_known = claim && claim->has_route && claim->tells_failure;
    if (weighing->history.rival_count > 0 ||
        (!parker_is_known && may_be_parked_by_another(weighing)) ||
        (!was_dead_lettered && name_disputes(weighing, weighing->death_queue)))
        return disputed(weighing);
    return (OriginVerdict){ORIGIN_BASIS__ORIGIN_BASIS_DEATH, weighing->death_queue,
                           .death = weighing->history.death, .claim = claim};
}

/* They name different queues, so one of them is inherited. */
static OriginVerdict claim_against_death(const Weighing *weighing)
{
    const DialectClaim *claim = weighing->claim;
    const Timestamp *died = weighing->history.death->time;
    bool is_latest = death_is_latest(weighing);
    if (is_guess(claim))
        return is_latest || route_fits_death(weighing, claim) ? disputed(weighing)
                                                              : by_claim(weighing);
    bool for_claim = signs_vouch_for(weighing->signs, bytes_of_string(claim->queue));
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

static bool is_unroutable(const Weighing *weighing)
{
    const OriginSigns *signs = weighing->signs;
    if (!came_as_it_was_sent(weighing))
        return false;
    if (name_says(weighing->dead_letter_queue, bytes_of_string(signs->source->exchange)) &
        SAYS_UNROUTABLE)
        return !weighing->history.death || !death_is_vouched_for(weighing);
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
    return may_be_unroutable(weighing);
}

OriginVerdict origin_weigh(Arena *arena, const OriginSigns *signs)
{
    Weighing weighing = {arena, signs, .dead_letter_queue = bytes_of_string(signs->source->queue)};
    choose_death(&weighing);
    choose_claim(&weighing);
    const DialectClaim *claim = weighing.claim;
    if (is_unroutable(&weighing))
        return (OriginVerdict){ORIGIN_BASIS__ORIGIN_BASIS_DELIVERY, "", .is_unroutable = true};
    if (!weighing.history.death)
        return claim ? by_claim(&weighing)
                     : without_origin(&weighing, ORIGIN_BASIS__ORIGIN_BASIS_NONE);
    if (!claim)
        return death_may_be_inherited(&weighing) ? disputed(&weighing) : by_death(&weighing);
    if (!g_str_equal(claim->queue, weighing.death_queue))
        return claim_against_death(&weighing);
    return is_guess(claim) || death_is_latest(&weighing) || death_is_outrun(&weighing)
               ? by_death(&weighing)
               : by_claim(&weighing);
}

bool origin_dispute_guess(Arena *arena, const OriginSigns *signs, const char *guess,
                          OriginVerdict *verdict)
{
    bool was_dead_lettered = verdict->basis == ORIGIN_BASIS__ORIGIN_BASIS_DEATH &&
                             verdict->death == signs->deaths[0] && !signs_show_parking(signs);
    /* An origin such as "*.v2" is meant for the letters of the queue that the name tells. */
    if (!was_dead_lettered || g_str_equal(verdict->queue, guess) ||
        bytes_is(signs->stem, verdict->queue))
        return false;
    add_candidate(arena, verdict, bytes_of_string(verdict->queue), verdict->basis);
    add_candidate(arena, verdict, bytes_of_string(guess), ORIGIN_BASIS__ORIGIN_BASIS_QUEUE_NAME);
    verdict->basis = ORIGIN_BASIS__ORIGIN_BASIS_DISPUTED;
    verdict->queue = "";
    return true;
}
