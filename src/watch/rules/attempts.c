/* watch/rules/attempts.c: a letter that seems to have had more attempts than its replay count says
 * gets a record of its own, with that number and the time until which it waits. */
#include "watch/rules/attempts.h"

#include "base/clock.h"
#include "base/digest.h"
#include "letter/body/patch.h"

#define GAP_MAX_US (10 * MINUTE_US)
/* For a rule's rest between jobs, and for a drained copy's wait for its report. */
#define SLACK_US (4 * SECOND_US)

static int64_t letter_key(const char *id)
{
    return digest_int64(DIGEST_OF(bytes_of_string(id)));
}

static Traits traits_in(const RuleConfig *rule, const Letter *letter, const Origin *place,
                        Bytes body)
{
    const Message *message = letter->message;
    Traits traits = traits_of(message, body, place);
    /* A fixer may leave nothing of a body but the order that it is about. With no such thing, no id
     * and no header, all of a queue's reports count as one message. */
    bool is_untraceable = rule->send->fixer && !letter->source && message->id.len == 0 &&
                          message->n_headers == 0 && !traits.has_subject;
    return is_untraceable ? traits_of(message, BYTES(""), place) : traits;
}

LoopEvidence loop_evidence_of(const RuleConfig *rule, const Letter *letter)
{
    LoopEvidence evidence = {.own_key = letter_key(letter->id),
                             .previous_key =
                                 *letter->previous_id ? letter_key(letter->previous_id) : 0};
    if (!letter->message)
        return evidence;
    g_auto(BodyView) view = query_view(rule->query, letter);
    evidence.sent = evidence.arrived =
        traits_in(rule, letter, letter->origin, body_view_text(&view));
    if (!rule->parsed_patch && !rule->send->to && !rule->send->broker)
        return evidence;
    g_autoptr(Arena) arena = arena_new();
    Origin target = rule_target(rule->send, letter);
    Message patched = *letter->message;
    if (rule->parsed_patch)
        patched.body = body_patch(arena, rule->parsed_patch, &view).body;
    g_auto(BodyView) sent = query_view(rule->query, letter_with_message(arena, letter, &patched));
    evidence.sent = traits_in(rule, letter, &target, body_view_text(&sent));
    return evidence;
}

size_t loop_evidence_keys(const LoopEvidence *evidence, int64_t keys[EVIDENCE_KEYS_MAX])
{
    const Traits *arrived = &evidence->arrived;
    const Traits *sent = &evidence->sent;
    size_t count = 0;
    keys[count++] = evidence->own_key;
    keys[count++] = evidence->previous_key;
    keys[count++] = arrived->place;
    keys[count++] = sent->place;
    for (size_t i = 0; i < arrived->count; i++)
        keys[count++] = arrived->items[i].key;
    for (size_t i = 0; i < sent->count; i++)
        if (i >= arrived->count || sent->items[i].key != arrived->items[i].key)
            keys[count++] = sent->items[i].key;
    return count;
}

static int64_t longest_delay_us(const RuleConfig *rule)
{
    return rule_delay_us(rule, (uint32_t)rule->send->attempts - 1);
}

/* Different messages that fail at a steady pace can look like one loop. A loop stops when the rule
 * stops sending, and they do not, so the rule waits long enough for two more of them. It does so
 * before it gives up, and also one send earlier, in case the last of them is near. */
static int64_t long_wait_us(const RuleConfig *rule, int64_t gap_us)
{
    return 2 * MIN(gap_us, GAP_MAX_US) + 3 * longest_delay_us(rule) + SLACK_US;
}

int64_t rule_memory_us(const RuleConfig *rule)
{
    return DAY_US + 2 * long_wait_us(rule, GAP_MAX_US);
}

/* The attempts that need no guess. */
static uint32_t known_sends(const Letter *letter, const LoopEvidence *evidence,
                            const LoopMemory *memory)
{
    const LoopRecord *previous =
        evidence->previous_key ? loop_memory_find(memory, evidence->previous_key) : NULL;
    return MAX(letter->replay_count, previous ? previous->sends + 1 : 0);
}

/* NULL when its replay count is all there is to know. */
static const LoopRecord *count_sends(const RuleConfig *rule, const Letter *letter,
                                     const LoopEvidence *evidence, LoopMemory *memory)
{
    int64_t arrived_us = timestamp_to_us(letter->receive_time);
    uint32_t known = known_sends(letter, evidence, memory);
    LoopRecord *own = loop_memory_find(memory, evidence->own_key);
    if (own) {
        uint32_t allowed = loop_recount(memory, &evidence->arrived, arrived_us);
        own->sends = MAX(known, MIN(own->sends, allowed));
        own->is_changed = true;
        return own;
    }
    LoopCount count =
        loop_note_arrival(memory, &evidence->arrived, arrived_us, evidence->previous_key != 0);
    uint32_t sends = MAX(known, count.sends);
    if (sends == letter->replay_count && !count.nears_alternations)
        return NULL;
    bool is_guess = sends > MAX(known, count.sure_sends);
    bool waits_long = count.nears_alternations || (is_guess && sends + 1 >= rule->send->attempts);
    own = loop_memory_get(memory, evidence->own_key);
    own->sends = sends;
    own->time_us =
        arrived_us + (waits_long ? long_wait_us(rule, count.gap_us) : rule_delay_us(rule, sends));
    own->is_changed = true;
    return own;
}

Decision rule_decide(const RuleConfig *rule, const Letter *letter, const LoopEvidence *evidence,
                     LoopMemory *memory, int64_t now_us)
{
    /* A doubtful letter may be a second copy of a return, and is not counted. */
    if (rule_judge(rule, letter, 0, now_us) == VERDICT_UNSENDABLE)
        return (Decision){.verdict = VERDICT_UNSENDABLE};
    const LoopRecord *own = count_sends(rule, letter, evidence, memory);
    if (own && now_us < own->time_us)
        return (Decision){VERDICT_WAIT, own->time_us - now_us};

    uint32_t sends = own ? own->sends : letter->replay_count;
    /* That wait does not count towards max_age. */
    int64_t waited_us = own ? own->time_us - timestamp_to_us(letter->receive_time) : 0;
    Verdict verdict =
        rule_judge(rule, letter, sends, now_us - (int64_t)((double)waited_us * (1 + RULE_JITTER)));
    if (verdict == VERDICT_ACT)
        loop_note_send(memory, &evidence->sent, sends, now_us);
    return (Decision){.verdict = verdict};
}
