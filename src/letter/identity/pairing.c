/* letter/identity/pairing.c: repeats first, then sure pairs, then near misses. */
#include "letter/identity/pairing.h"

#include "base/digest.h"
#include "letter/identity/agreement.h"
#include "letter/pulsar.h"

#include <stdlib.h>
#include <string.h>

/* No consumer saw a message that expired or overflowed, so nobody reports it. */
bool arrival_may_pair(const Arrival *arrival, const Lineage *lineage)
{
    const Letter *letter = arrival->letter;
    Reason reason = letter->failure->reason;
    bool was_seen = reason != REASON__REASON_EXPIRED && reason != REASON__REASON_OVERFLOW;
    return letter->message && !lineage->may_be_repeat &&
           (letter->source ? was_seen : arrival->may_be_drained);
}

/* A doubtful letter is not sent, so a half that joined it would not be either. */
Part part_of_arrival(Id id, const Letter *letter, Lineage lineage)
{
    return (Part){.id = id, .letter = letter, .lineage = lineage, .waits = !lineage.is_doubtful};
}

Part part_of_stored(const Letter *letter, int64_t sent_at_us, bool waits, bool was_near_miss)
{
    Lineage lineage = lineage_of(letter);
    if (!lineage.has_header)
        lineage.mark.letter = id_of(letter->previous_id);
    return (Part){id_of(letter->id),
                  letter,
                  lineage,
                  .is_stored = true,
                  .sent_at_us = sent_at_us,
                  .waits = waits && !letter->reported_message,
                  .was_near_miss = was_near_miss};
}

Id pair_key_of(const Letter *letter)
{
    return digest_id(DIGEST_OF(message_body(letter->message)));
}

int64_t pair_position_of(const Letter *letter)
{
    const Origin *origin = letter->origin;
    if (!letter_has_position(letter))
        return 0;
    /* Neighbouring records get neighbouring numbers, which an index takes cheaply. */
    uint64_t partition = (uint64_t)digest_int64(DIGEST_OF(
        BYTES("position"), bytes_of_string(origin->broker), bytes_of_string(origin->queue),
        bytes_of(&origin->partition, sizeof origin->partition)));
    return (int64_t)(partition + (uint64_t)origin->offset);
}

int64_t pair_tag_of(const Letter *letter)
{
    const Message *message = letter->message;
    const Origin *origin = letter->origin;
    /* Clients spell a Pulsar id in several ways, and a binary key too. */
    PulsarId id = {0};
    bool has_pulsar_id = message->pulsar && pulsar_id_parse(message->id, &id);
    const int64_t entry[] = {id.ledger, id.entry};
    const Bytes names[] = {
        message->pulsar ? bytes_of(entry, has_pulsar_id ? sizeof entry : 0) : message->id,
        bytes_of(&origin->offset, origin->offset_value_case ? sizeof origin->offset : 0),
        message->correlation_id,
        message->key_value_case && !message->pulsar ? message->key : BYTES(""),
    };
    for (uint64_t i = 0; i < G_N_ELEMENTS(names); i++)
        if (names[i].len > 0)
            return (int64_t)((i + 1) << PAIR_TAG_CLASS_SHIFT |
                             (uint64_t)digest_int64(DIGEST_OF(names[i])) >>
                                 (64 - PAIR_TAG_CLASS_SHIFT));
    return 0;
}

static bool is_report(const Part *part)
{
    return !part->letter->source;
}

static bool is_dead_copy(const Part *part)
{
    return id_is_set(part->lineage.copy_job) || part->letter->doubt == DOUBT__DOUBT_COPY;
}

/* A copy is another message than its original, and than another job's copy. */
static bool differ_as_copies(const Part *first, const Part *second)
{
    Id before = first->lineage.copy_job;
    return is_dead_copy(first) != is_dead_copy(second) ||
           (id_is_set(before) && !id_equal(before, second->lineage.copy_job));
}

/* One message dies once for each time that it is delivered. */
static Agreement tell_of_same_death(const Part *first, const Part *second)
{
    const ReplayMark *before = &first->lineage.mark;
    const ReplayMark *after = &second->lineage.mark;
    FailureOrder order = failure_order(second->letter, first->sent_at_us);
    if (id_equal(after->letter, first->id))
        return second->lineage.has_header || order == FAILED_AFTER ? AGREEMENT_NONE
                                                                   : AGREEMENT_UNSURE;
    if (!id_equal(before->letter, after->letter)) {
        /* The one that is not known as a replay may have lost its header, unless it came before. */
        bool both_are_replays = first->lineage.has_header && second->lineage.has_header;
        bool came_before_replay = id_is_set(after->letter) && id_compare(first->id, after->job) < 0;
        /* Without a header or a time, a report may be late by several replays. */
        bool is_surely_replay = second->lineage.has_header || order != FAILED_UNDATED;
        return both_are_replays || (came_before_replay && is_surely_replay) ? AGREEMENT_NONE
                                                                            : AGREEMENT_UNSURE;
    }
    /* Once the first was sent, the second may be the failure of that replay. A broker's copy, whose
     * time is in whole seconds, would have its header then. */
    bool is_first_death = first->sent_at_us == 0 || second->lineage.has_header ||
                          order == FAILED_BEFORE ||
                          (order == FAILED_IN_THAT_SECOND && !is_report(second));
    return is_first_death ? AGREEMENT_FULL : AGREEMENT_UNSURE;
}

static Agreement fit_of(const Part *first, const Part *second, int64_t window_us)
{
    if (!first->waits || is_report(first) == is_report(second) || differ_as_copies(first, second))
        return AGREEMENT_NONE;
    Agreement death = tell_of_same_death(first, second);
    Agreement message = death ? letters_agree(first->letter, second->letter) : AGREEMENT_NONE;
    bool is_in_time = id_time_us(second->id) - id_time_us(first->id) <= window_us;
    return MIN(MIN(death, message), is_in_time ? AGREEMENT_FULL : AGREEMENT_UNSURE);
}

static void doubt(Part *part)
{
    part->lineage.is_doubtful = true;
    part->waits = false;
    /* It may be the late half of an earlier death, and no second death at all. */
    if (part->lineage.link && !part->lineage.has_header)
        part->lineage.link = LINK_PROBABLE;
}

static bool is_alone(const Part *part)
{
    return !part->is_stored && !part->partner && !part->lineage.may_be_repeat;
}

/* A part, and what it is grouped by. */
typedef struct {
    Id key;
    Part *part;
} Member;

/* Unless it failed after that one was sent, it may be its late half, not a later one's. */
static bool may_be_late_half(const Part *first, const Part *second, int64_t window_us)
{
    return first->sent_at_us != 0 && !first->was_near_miss &&
           failure_order(second->letter, first->sent_at_us) != FAILED_AFTER &&
           !id_is_set(second->lineage.mark.letter) && fit_of(first, second, window_us) &&
           letters_agree(first->letter, second->letter) == AGREEMENT_FULL;
}

static void pair_sure_halves(const Member *group, size_t count, int64_t window_us)
{
    for (size_t i = 0; i < count; i++) {
        Part *second = group[i].part;
        for (size_t j = 0; j < i && is_alone(second); j++) {
            Part *first = group[j].part;
            if (fit_of(first, second, window_us) == AGREEMENT_FULL) {
                second->partner = first;
                first->waits = second->waits = false;
            } else if (may_be_late_half(first, second, window_us)) {
                break;
            }
        }
    }
}

/* Each waiting part has one other half at most, so it puts only one letter in doubt. */
static void doubt_near_misses(const Member *group, size_t count, int64_t window_us)
{
    for (size_t i = 0; i < count; i++) {
        Part *second = group[i].part;
        for (size_t j = 0; j < i && !second->is_stored && second->waits; j++) {
            Part *first = group[j].part;
            if (!first->was_near_miss && fit_of(first, second, window_us)) {
                first->was_near_miss = true;
                doubt(second);
            }
        }
    }
}

/* A consumer may park a record again after a crash, park a message and reject it too, or report
 * each time that it is given the message. */
static bool is_same_part_again(const Part *first, const Part *second)
{
    const Letter *a = first->letter;
    const Letter *b = second->letter;
    bool has_same_kind = is_report(first) == is_report(second) || a->reported_message;
    bool is_same_record = letters_share_position(a, b);
    if (!has_same_kind || !(is_same_record || (b->message->id.len > 0 &&
                                               bytes_equal(a->message->id, b->message->id))))
        return false;
    /* Reports without a time do not say that they tell of different attempts at one message. */
    if (is_report(second) && !(a->failure->time && b->failure->time))
        return false;
    /* Each group that fails on a record may have its own dead-letter topic. */
    if (is_same_record && !is_report(second) && !g_str_equal(a->source->queue, b->source->queue))
        return false;
    bool may_be_second_death = first->sent_at_us != 0 && !second->lineage.has_header &&
                               failure_order(b, first->sent_at_us) != FAILED_BEFORE;
    return !may_be_second_death && !differ_as_copies(first, second) &&
           id_equal(first->lineage.mark.letter, second->lineage.mark.letter) &&
           letters_agree(a, b) == AGREEMENT_FULL;
}

/* Before any pairing, so that a repeat takes no equal message's half. */
static void doubt_repeats(const Member *group, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        Part *second = group[i].part;
        bool has_identity =
            second->letter->message->id.len > 0 || letter_has_position(second->letter);
        for (size_t j = 0; j < i && has_identity && is_alone(second); j++) {
            if (is_same_part_again(group[j].part, second)) {
                second->lineage.may_be_repeat = true;
                doubt(second);
            }
        }
    }
}

static void pair_group(const Member *group, size_t count, int64_t window_us)
{
    doubt_repeats(group, count);
    size_t reports = 0;
    for (size_t i = 0; i < count; i++)
        reports += is_report(group[i].part);
    if (reports == 0 || reports == count)
        return;
    pair_sure_halves(group, count, window_us);
    doubt_near_misses(group, count, window_us);
}

/* A framework may serialise a record anew when it parks it, so its halves have different bodies. */
static bool is_half_of_same_record(const Part *first, const Part *second)
{
    const Letter *a = first->letter;
    const Letter *b = second->letter;
    if (!letters_share_position(a, b) ||
        !id_equal(first->lineage.mark.letter, second->lineage.mark.letter))
        return false;
    bool is_other_consumer = a->origin->consumer.len > 0 && b->origin->consumer.len > 0 &&
                             !bytes_equal(a->origin->consumer, b->origin->consumer);
    return !is_other_consumer && is_report(first) != is_report(second);
}

static void doubt_halves_by_position(const Member *group, size_t count,
                                     G_GNUC_UNUSED int64_t window_us)
{
    for (size_t i = 0; i < count; i++) {
        Part *second = group[i].part;
        for (size_t j = 0; j < i && !second->is_stored && second->waits; j++)
            if (is_half_of_same_record(group[j].part, second))
                doubt(second);
    }
}

static int compare_members(const void *a, const void *b)
{
    const Member *one = a;
    const Member *other = b;
    int order = id_compare(one->key, other->key);
    return order ? order : (one->part > other->part) - (one->part < other->part);
}

static void for_each_group(Member *members, size_t count, int64_t window_us,
                           void (*visit)(const Member *, size_t, int64_t))
{
    qsort(members, count, sizeof *members, compare_members);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && id_equal(members[end].key, members[first].key))
            end++;
        visit(members + first, end - first, window_us);
    }
}

void parts_pair(Part *parts, size_t count, int64_t window_us)
{
    g_autofree Member *members = g_new0(Member, count + 1);
    for (size_t i = 0; i < count; i++)
        members[i] = (Member){pair_key_of(parts[i].letter), &parts[i]};
    for_each_group(members, count, window_us, pair_group);

    size_t placed = 0;
    for (Part *part = parts; part < parts + count; part++) {
        if (part->has_unseen_partners && is_alone(part))
            doubt(part);
        int64_t position = pair_position_of(part->letter);
        members[placed] = (Member){.part = part};
        memcpy(&members[placed].key, &position, sizeof position);
        placed += position != 0;
    }
    for_each_group(members, placed, window_us, doubt_halves_by_position);
}
