/* job/hazard.c: why a letter is left out, and the word that sends it anyway. */
#include "job/hazard.h"

#include "letter/pulsar.h"
#include "letter/replay_mark.h"

#include <string.h>

#define OMITTED(name) OMISSION_REASON__OMISSION_REASON_##name
#define HAZARD(name, word, text, risk, remedy)                                                     \
    [OMITTED(name)] = {text " (--include " word ")", word, INCLUSION__INCLUSION_##name, risk,      \
                       remedy}

enum {
    READERS_NAMED_MAX = 10,
    ROUTING_KEY_BYTES_MAX = 255, /* A longer one was made up by a report. */
};

/* A row without a word is no hazard: nothing sends those letters. */
static const struct {
    const char *text;
    const char *word;
    Inclusion inclusion;
    const char *risk; /* These two are for a page, so they name no flag. */
    const char *remedy;
} omissions[] = {
    HAZARD(REPLAYED, "replayed", "already replayed",
           "They were replayed already, so they may be processed twice.",
           "Send them only if you know that the first replay was lost."),
    HAZARD(DISCARDED, "discarded", "discarded",
           "They were discarded, perhaps as duplicates, or compensated.",
           "Read why in their timelines, and reopen those that are to be sent."),
    HAZARD(DOUBTFUL, "doubtful", "doubtful: may be delivered twice",
           "A consumer may have these messages already, so they may be delivered twice.",
           "Check with the consumer, and confirm those that it has processed."),
    HAZARD(OVER_LIMIT, "over-limit", "replayed too often already",
           "They were replayed as often as the config allows, and keep dying.",
           "Fix the consumer or repair the messages first, or discard them."),
    HAZARD(FAN_OUT, "fan-out",
           "consumers that did not fail would get them too: use --to, or `redirects` in the "
           "config, with a target that only the failed one reads, or send them anyway",
           "Consumers that did not fail would get them too.",
           "Send them to a queue that only the failed consumer reads."),
    HAZARD(NO_WAY_BACK, "no-way-back", "a retry or a second death could be lost",
           "A retry or a second death could be lost.",
           "Give the target a way back to dlo, or send them to a queue that has one."),
    HAZARD(RETURNED, "returned",
           "returned to their dead-letter queue, from which they may be sent too",
           "They were returned to their dead-letter queue, from which they may be sent too.",
           "Drain that queue again, and replay the letters that this makes."),
    HAZARD(COPY_TO_ORIGIN, "copy-to-origin",
           "the target is where the real message goes, so it could be processed now and again "
           "when the letter is replayed: choose another target, or leave --copy out",
           "The copy would go where the real message goes, so it could be processed now and "
           "again when the letter is replayed.",
           "Choose another target, or replay the letters themselves."),
    HAZARD(DEAD_COPY, "dead-copy",
           "copies that died, or look like it: other letters are the real messages",
           "They are copies that died, or look like it.",
           "Replay the letters that they were copied from, and discard these."),
    HAZARD(WHOLE_BATCH, "whole-batch",
           "may have succeeded: Pulsar's clients can dead-letter a whole batch for one message. "
           "Confirm those that were processed, and then send the rest",
           "They may have succeeded: Pulsar's clients can dead-letter a whole batch for one "
           "message.",
           "Confirm those that were processed, and then send the rest."),
    [OMITTED(NOT_DRAINED)] =
        {.text = "only reported, so they have no dead-letter queue: replay or export them"},
    [OMITTED(REPLAYING)] = {.text = "held by another job, or by a compensation"},
    [OMITTED(
        DIED_AGAIN)] = {.text = "died again, or was drained again: a newer letter has the message"},
    [OMITTED(SUCCEEDED)] = {.text = "succeeded: they were confirmed as processed"},
    [OMITTED(NO_MESSAGE)] = {.text = "no message to send"},
    [OMITTED(NO_ORIGIN)] = {.text = "the origin is not known (--to QUEUE)"},
    [OMITTED(ORIGIN_DISPUTED)] =
        {.text =
             "the origin is disputed: give the drain an origin in the config, or replay the other "
             "letters first and then these with --to QUEUE"},
    [OMITTED(UNKNOWN_BROKER)] = {.text = "the broker is not in the config (--broker NAME)"},
    [OMITTED(TARGET_NOT_ALLOWED)] = {.text =
                                         "the broker's replay_to list does not allow the target"},
    [OMITTED(TARGET_NOT_OWNED)] = {.text = "their target does not belong to your teams (--to "
                                           "QUEUE, or ask an operator who has both)"},
    [OMITTED(TARGET_DRAINED)] = {.text = "dlo itself drains the target (--to QUEUE)"},
    [OMITTED(ONCE_PER)] = {.text = "an older letter has the same --once-per value, or one that "
                                   "was already sent there or has succeeded"},
    [OMITTED(UNDECODED)] = {.text = "the body was not decoded, so its --once-per value is unknown "
                                    "(is:undecoded finds them)"},
    [OMITTED(BAD_ENVELOPE)] = {.text =
                                   "its envelope cannot be unwrapped (dlo dialects test says why)"},
    [OMITTED(REDIRECT_UNDECIDED)] = {.text = "the body was not decoded, so a redirect may or may "
                                             "not match: add `decoders`, or use --to QUEUE"},
    [OMITTED(NO_ORDER)] = {.text = "no known place: the --order-by value is missing, undecoded, "
                                   "empty or too long. Replay or discard them first"},
    [OMITTED(NO_ACCOUNT)] = {.text = "no known account: the --per value is missing, undecoded or "
                                     "empty"},
    [OMITTED(HELD_BACK)] = {.text = "held back: a letter of their account that comes before them, "
                                    "or may, is left out. Send it, discard it, or take it out of "
                                    "the query"},
    [OMITTED(NOT_STORED)] = {.text = "not in the store"},
};

Accepted hazards_accepted(const Inclusion *include, size_t count)
{
    Accepted accepted = 0;
    for (size_t i = 0; i < count; i++)
        accepted |= 1U << include[i];
    return accepted;
}

Accepted hazards_waived_by_return(void)
{
    static const Inclusion waived[] = {
        INCLUSION__INCLUSION_OVER_LIMIT, INCLUSION__INCLUSION_FAN_OUT,
        INCLUSION__INCLUSION_NO_WAY_BACK, INCLUSION__INCLUSION_DEAD_COPY,
        INCLUSION__INCLUSION_WHOLE_BATCH};
    return hazards_accepted(waived, G_N_ELEMENTS(waived));
}

Accepted hazards_waived_by_copy(void)
{
    static const Inclusion waived[] = {INCLUSION__INCLUSION_FAN_OUT,
                                       INCLUSION__INCLUSION_NO_WAY_BACK};
    return hazards_accepted(waived, G_N_ELEMENTS(waived));
}

bool hazard_parse(const char *word, Inclusion *out, Error *err)
{
    g_autofree char *spelt = g_strdelimit(g_ascii_strdown(word, -1), "_", '-');
    g_autoptr(GString) words = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(omissions); i++) {
        if (!omissions[i].word)
            continue;
        if (g_str_equal(omissions[i].word, spelt)) {
            *out = omissions[i].inclusion;
            return true;
        }
        const char *joint = i == OMITTED(WHOLE_BATCH) ? " or " : ", ";
        g_string_append_printf(words, "%s%s", words->len > 0 ? joint : "", omissions[i].word);
    }
    return error_set(err, ERROR_INVALID, "takes %s, not \"%s\"", words->str, word);
}

bool target_has_own_key(const Origin *target)
{
    /* An empty key is one only when it came through an exchange; else nobody told it. */
    Bytes key = target->routing_key;
    return key.len <= ROUTING_KEY_BYTES_MAX && !bytes_is(key, target->queue) &&
           (key.len > 0 || *target->exchange);
}

/* Kafka Connect names the connector in a dead letter, and reads as the group "connect-NAME".
 * A consumer may go by either half of a JMS subscription's "CLIENT-ID:NAME". */
static bool is_reader(const char *reader, Bytes consumer)
{
    static const char connect[] = "connect-";
    const char *colon = strrchr(reader, ':');
    if (colon && (bytes_is(consumer, colon + 1) ||
                  bytes_equal(consumer, bytes_of(reader, (size_t)(colon - reader)))))
        return true;
    return bytes_is(consumer, reader) ||
           (g_str_has_prefix(reader, connect) && bytes_is(consumer, reader + sizeof connect - 1));
}

static bool goes_back(const Letter *letter, const Origin *target)
{
    return g_str_equal(letter->origin->broker, target->broker) &&
           g_str_equal(letter->origin->queue, target->queue);
}

bool target_reported_letter(const Origin *target, const Letter *letter)
{
    return goes_back(letter, target) && (!letter->source || letter->reported_message);
}

bool reach_fans_out(const TargetReach *reach, const Letter *letter, const Origin *target)
{
    if (reach->unseen_readers || reach->reader_count > 1)
        return true;
    /* The only reader of another target is the operator's choice. */
    const Origin *origin = letter->origin;
    return reach->reader_count == 1 && goes_back(letter, target) && origin->consumer.len > 0 &&
           !is_reader(reach->readers[0], origin->consumer);
}

typedef struct {
    OmissionReason reason;
    bool holds;
} Finding;

static OmissionReason first_not_accepted(const Finding *findings, size_t count, Accepted accepted)
{
    for (const Finding *each = findings; each < findings + count; each++)
        if (each->holds &&
            !(omissions[each->reason].word && accepted & 1U << omissions[each->reason].inclusion))
            return each->reason;
    return OMITTED(UNSPECIFIED);
}

/* A publish changes a letter's doubt, and leaves its headers. */
static bool is_dead_copy(const Letter *letter)
{
    return letter->doubt == DOUBT__DOUBT_COPY || id_is_set(copy_mark_job(letter));
}

static bool has_successor(const Letter *letter)
{
    for (size_t i = 0; letter->state == STATE__STATE_RETURNED && i < letter->n_timeline; i++)
        if (letter->timeline[i]->step == STEP__STEP_DRAINED_AGAIN)
            return true;
    return letter->state == STATE__STATE_DIED_AGAIN;
}

OmissionReason hazard_of_letter(const Letter *letter, int64_t replays_max, Accepted accepted)
{
    if (!letter)
        return OMITTED(NOT_STORED);
    const Finding findings[] = {
        {OMITTED(REPLAYING), letter->state == STATE__STATE_REPLAYING},
        {OMITTED(DIED_AGAIN), has_successor(letter)},
        {OMITTED(SUCCEEDED), letter->confirmation != NULL},
        {OMITTED(REPLAYED), letter->state == STATE__STATE_REPLAYED},
        {OMITTED(DISCARDED), letter->state == STATE__STATE_DISCARDED},
        {OMITTED(RETURNED), letter->state == STATE__STATE_RETURNED},
        {OMITTED(DEAD_COPY), is_dead_copy(letter)},
        {OMITTED(DOUBTFUL), letter->doubt && letter->doubt != DOUBT__DOUBT_COPY},
        {OMITTED(WHOLE_BATCH), pulsar_may_have_died_with_batch(letter)},
        {OMITTED(OVER_LIMIT), letter->replay_count >= replays_max},
    };
    return first_not_accepted(findings, G_N_ELEMENTS(findings), accepted);
}

OmissionReason hazard_of_original(const Letter *letter, Accepted accepted)
{
    if (!letter)
        return OMITTED(NOT_STORED);
    const Finding findings[] = {
        {OMITTED(DIED_AGAIN), has_successor(letter)},
        {OMITTED(DEAD_COPY), is_dead_copy(letter)},
    };
    return first_not_accepted(findings, G_N_ELEMENTS(findings), accepted);
}

OmissionReason hazard_of_copy_to_origin(const Letter *letter, int64_t replays_max,
                                        Accepted accepted)
{
    OmissionReason own = first_not_accepted(&(Finding){OMITTED(COPY_TO_ORIGIN), true}, 1, accepted);
    return own ? own : hazard_of_letter(letter, replays_max, accepted);
}

OmissionReason hazard_of_target(const TargetReach *reach, const Letter *letter,
                                const Origin *target, Accepted accepted)
{
    const Finding findings[] = {
        {OMITTED(TARGET_DRAINED), reach->is_drained},
        {OMITTED(FAN_OUT), reach_fans_out(reach, letter, target)},
        {OMITTED(NO_WAY_BACK), reach->no_way_back || reach->dead_end},
    };
    return first_not_accepted(findings, G_N_ELEMENTS(findings), accepted);
}

const char *omission_text(OmissionReason reason)
{
    return omissions[reason].text;
}

const char *omission_text_in_job(OmissionReason reason, bool is_return)
{
    if (is_return && reason == OMITTED(UNKNOWN_BROKER))
        return "the broker is not in the config: put it back under its old name, with no drain";
    if (is_return && reason == OMITTED(TARGET_DRAINED))
        return "dlo itself drains the target: take that drain out of the config";
    return omission_text(reason);
}

static void name_readers(GString *text, const TargetReach *reach)
{
    for (size_t i = 0; i < MIN(reach->reader_count, READERS_NAMED_MAX); i++)
        g_string_append_printf(text, "%s%s", i == 0 ? "it is read by " : ", ", reach->readers[i]);
    if (reach->reader_count > READERS_NAMED_MAX)
        g_string_append_printf(text, " and %zu more", reach->reader_count - READERS_NAMED_MAX);
    if (reach->unseen_readers)
        g_string_append_printf(text, "%s%s", reach->reader_count > 0 ? ", and " : "",
                               reach->unseen_readers);
}

const char *hazard_detail(Arena *arena, OmissionReason reason, const TargetReach *reach,
                          const Origin *target)
{
    if (!omissions[reason].word)
        return NULL;
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "%s on %s: ", target->queue, target->broker);
    if (reason == OMITTED(FAN_OUT))
        name_readers(text, reach);
    else
        g_string_append(text, reach->no_way_back ? reach->no_way_back : reach->dead_end);
    return bytes_to_text(arena, bytes_of(text->str, text->len));
}

const char *omission_text_with(Arena *arena, OmissionReason reason, const char *detail)
{
    return arena_printf(arena, "%s: %s. %s", omissions[reason].word, omissions[reason].text,
                        detail);
}

const char *omission_text_for(Arena *arena, OmissionReason reason, const TargetReach *reach,
                              const Origin *target)
{
    const char *detail = hazard_detail(arena, reason, reach, target);
    return detail ? omission_text_with(arena, reason, detail) : omissions[reason].text;
}

Hazard *hazard_describe(Arena *arena, OmissionReason reason, Accepted accepted)
{
    if (reason >= G_N_ELEMENTS(omissions) || !omissions[reason].word)
        return NULL;
    Hazard *hazard = PROTO_NEW(arena, hazard);
    hazard->inclusion = omissions[reason].inclusion;
    hazard->word = omissions[reason].word;
    hazard->included = (accepted & 1U << hazard->inclusion) != 0;
    hazard->reason = reason;
    hazard->risk = omissions[reason].risk;
    hazard->remedy = omissions[reason].remedy;
    return hazard;
}
