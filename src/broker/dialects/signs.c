/* broker/dialects/signs.c: small questions that need no weighing. */
#include "broker/dialects/signs.h"

#include "broker/dialects/dialect.h"
#include "broker/dialects/names.h"

bool death_has_key(const Death *death, Bytes key)
{
    for (size_t i = 0; i < death->n_routing_keys; i++)
        if (bytes_equal(death->routing_keys[i], key))
            return true;
    return false;
}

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

Presence signs_presence(const OriginSigns *signs, Bytes queue)
{
    g_autoptr(Arena) arena = arena_new();
    const char *name = dialect_name(arena, queue);
    return *name ? queue_presence(signs->lookup, name) : PRESENCE_MISSING;
}

bool signs_rule_out(const OriginSigns *signs, Bytes queue)
{
    return bytes_equal(queue, bytes_of_string(signs->source->queue)) ||
           name_matches_any(queue, signs->never_origin);
}

bool signs_vouch_for(const OriginSigns *signs, Bytes queue)
{
    Bytes rest = bytes_slice(queue, signs->stem.len, queue.len);
    bool is_stem = name_starts_with(queue, signs->stem) &&
                   (rest.len == 0 || bytes_is(bytes_slice(rest, 1, rest.len), "queue"));
    return is_stem || (queue.len > 0 && bytes_equal(queue, signs->source->routing_key));
}

bool signs_show_parking(const OriginSigns *signs)
{
    return !*signs->source->exchange &&
           name_says(bytes_of_string(signs->source->queue), signs->stem) & SAYS_PARKED;
}
