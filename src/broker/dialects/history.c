/* broker/dialects/history.c: tells delay queues from work queues, and finds the queue that fed the
 * last delay queue. */
#include "broker/dialects/history.h"

#include "broker/dialects/names.h"

enum {
    /* Each is compared with every other. Of a longer list, only the latest death can count. */
    DEATHS_MAX = 32,
};

/* The deaths before the latest one, apart from those in delay queues. */
typedef struct {
    const Death **items; /* One for each queue. */
    size_t count;
    /* They outnumber the earlier waits, so one of them may have led to the latest death. */
    bool has_loose_end;
} Earlier;

/* What the refusals in the history say of the queue of one death. */
typedef struct {
    bool is_refusing; /* So it has a consumer. */
    bool is_served;   /* It is named after a queue that refused the message. */
    bool made_rounds;
    const Death *other;
} Refusals;

static Refusals refusals_beside(const OriginSigns *signs, const Death *death)
{
    Refusals found = {0};
    for (size_t i = 0; i < MIN(signs->death_count, DEATHS_MAX); i++) {
        const Death *refusal = signs->deaths[i];
        if (!death_is_refusal(refusal))
            continue;
        if (bytes_equal(refusal->queue, death->queue)) {
            found.is_refusing = true;
            continue;
        }
        found.other = refusal;
        found.is_served |= name_serves(death->queue, refusal->queue);
        found.made_rounds |= death->count > 1 && refusal->count > 1;
    }
    return found;
}

static bool sounds_like_delay(const OriginSigns *signs, Bytes queue, const Death *refusal)
{
    unsigned says =
        name_says(queue, refusal ? refusal->queue : bytes_of_string(signs->source->queue));
    return says & (SAYS_DELAY | SAYS_DEAD) ||
           (says & SAYS_MAYBE_DELAY &&
            (refusal || signs_show_parking(signs) ||
             signs_presence(signs, name_before_any_delay(queue)) >= PRESENCE_EXISTS));
}

bool history_only_passed(const OriginSigns *signs, const Death *death)
{
    if (signs_rule_out(signs, death->queue))
        return true;
    if (!signs->has_delay_queues)
        return false;
    Refusals refusals = refusals_beside(signs, death);
    if (refusals.is_refusing)
        return refusals.other && name_says(death->queue, refusals.other->queue) & SAYS_DEAD;
    if (refusals.is_served)
        return true;
    return !signs_vouch_for(signs, death->queue) &&
           (refusals.made_rounds || sounds_like_delay(signs, death->queue, refusals.other)) &&
           signs_presence(signs, death->queue) != PRESENCE_CONSUMED;
}

static void add_earlier(Arena *arena, Earlier *earlier, const Death *death)
{
    for (size_t i = 0; i < earlier->count; i++) {
        if (bytes_equal(earlier->items[i]->queue, death->queue)) {
            if (death_is_refusal(death))
                earlier->items[i] = death;
            return;
        }
    }
    ARENA_APPEND(arena, earlier->items, earlier->count, death);
}

static Earlier read_earlier(Arena *arena, const OriginSigns *signs)
{
    Earlier earlier = {0};
    int64_t balance = 0;
    for (size_t i = 1; i < signs->death_count && signs->death_count <= DEATHS_MAX; i++) {
        const Death *death = signs->deaths[i];
        int64_t count = (int64_t)CLAMP(death->count, 1, INT32_MAX);
        bool only_passed = history_only_passed(signs, death);
        balance += only_passed ? -count : count;
        if (!only_passed)
            add_earlier(arena, &earlier, death);
    }
    earlier.has_loose_end = balance > 0;
    return earlier;
}

typedef bool Sign(const OriginSigns *signs, const Earlier *earlier, const Death *death);

static bool is_served_by_latest(const OriginSigns *signs, G_GNUC_UNUSED const Earlier *earlier,
                                const Death *death)
{
    return name_serves(signs->deaths[0]->queue, death->queue);
}

static bool is_vouched_for(const OriginSigns *signs, const Earlier *earlier, const Death *death)
{
    return earlier->has_loose_end && signs_vouch_for(signs, death->queue);
}

/* Where another happened more than once, its last time is not known. */
static bool is_after_all_others(G_GNUC_UNUSED const OriginSigns *signs, const Earlier *earlier,
                                const Death *death)
{
    for (size_t i = 0; i < earlier->count; i++) {
        const Death *other = earlier->items[i];
        if (other != death && !(death_is_refusal(death) && other->count <= 1 && other->time &&
                                death->time && other->time->seconds < death->time->seconds))
            return false;
    }
    return earlier->has_loose_end;
}

/* The one death for which the best sign holds, or NULL. */
static const Death *find_feeder(const OriginSigns *signs, const Earlier *earlier)
{
    static Sign *const best_first[] = {is_served_by_latest, is_vouched_for, is_after_all_others};
    for (size_t s = 0; s < G_N_ELEMENTS(best_first); s++) {
        const Death *found = NULL;
        size_t count = 0;
        for (size_t i = 0; i < earlier->count; i++) {
            if (best_first[s](signs, earlier, earlier->items[i])) {
                found = earlier->items[i];
                count++;
            }
        }
        if (count == 1)
            return found;
    }
    return NULL;
}

static History after_delay(Arena *arena, const OriginSigns *signs, Earlier earlier)
{
    const Death *feeder = find_feeder(signs, &earlier);
    if (feeder || earlier.count == 0)
        return (History){.death = feeder};
    History history = {.death = earlier.items[0]};
    for (size_t i = 1; i < earlier.count; i++)
        ARENA_APPEND(arena, history.rivals, history.rival_count, earlier.items[i]);
    if (!earlier.has_loose_end)
        ARENA_APPEND(arena, history.rivals, history.rival_count, signs->deaths[0]);
    return history;
}

/* Whether `refusal` may have dead-lettered the message into the queue of `death`. */
static bool may_lead_to(const Death *refusal, const Death *death)
{
    bool kept_key = death->n_routing_keys > 0 && death_has_key(refusal, death->routing_keys[0]) &&
                    !bytes_equal(refusal->exchange, death->exchange);
    return kept_key || name_starts_with(death->queue, refusal->queue) ||
           name_says(death->exchange, refusal->queue) & (SAYS_DEAD | SAYS_DELAY);
}

/* Whether the latest death may have been in a delay queue of `refusal` after all. */
static bool is_rival(const OriginSigns *signs, const Earlier *earlier, const Death *refusal)
{
    const Death *latest = signs->deaths[0];
    if (!death_is_refusal(refusal))
        return false;
    if (signs_vouch_for(signs, latest->queue))
        return earlier->has_loose_end && name_says(latest->queue, refusal->queue) & SAYS_DELAY;
    return signs_vouch_for(signs, refusal->queue) ||
           (earlier->has_loose_end && (may_lead_to(refusal, latest) || signs_show_parking(signs)));
}

History history_read(Arena *arena, const OriginSigns *signs)
{
    if (signs->death_count == 0)
        return (History){0};
    const Death *latest = signs->deaths[0];
    if (history_only_passed(signs, latest))
        return after_delay(arena, signs, read_earlier(arena, signs));
    History history = {.death = latest};
    if (refusals_beside(signs, latest).is_refusing)
        return history;
    Earlier earlier = read_earlier(arena, signs);
    for (size_t i = 0; i < earlier.count; i++)
        if (is_rival(signs, &earlier, earlier.items[i]))
            ARENA_APPEND(arena, history.rivals, history.rival_count, earlier.items[i]);
    return history;
}
