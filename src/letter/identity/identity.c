/* letter/identity/identity.c: a duplicate needs the same identity and the same message, and a
 * second death the replay header, or an id and the bytes that were sent. With less, both letters
 * are kept. */
#include "letter/identity/identity.h"

#include "base/clock.h"
#include "base/digest.h"
#include "letter/header.h"
#include "protobuf/proto.h"

#include <zlib.h>

static int64_t checksum(int64_t start, Bytes bytes)
{
    return bytes.len > 0 ? (int64_t)crc32_z((uLong)start, bytes.data, bytes.len) : start;
}

SentDigest sent_digest_of(const Message *message)
{
    return (SentDigest){digest_int64(DIGEST_OF(message_body(message))),
                        (int32_t)checksum(0, message->correlation_id),
                        message->key_value_case ? (int32_t)checksum(0, message->key) : 0};
}

int64_t last_send_time_us(const LastSend *send)
{
    if (!id_is_set(send->job) || !letter_may_be_sent(send->state, send->doubt))
        return 0;
    return send->sent_at_us ? send->sent_at_us : id_time_us(send->job);
}

FailureOrder failure_order(const Letter *letter, int64_t sent_at_us)
{
    const Timestamp *time = letter->failure->time;
    if (!time)
        return FAILED_UNDATED;
    if (time->nanos == 0 && time->seconds == sent_at_us / SECOND_US)
        return FAILED_IN_THAT_SECOND;
    /* Many clocks give only milliseconds, and a replay can fail within one. */
    return timestamp_to_us(time) < sent_at_us - sent_at_us % MILLISECOND_US ? FAILED_BEFORE
                                                                            : FAILED_AFTER;
}

Lineage lineage_of(const Letter *letter)
{
    Lineage lineage = {.is_doubtful = letter->doubt,
                       .may_be_repeat = letter->doubt,
                       .copy_job = copy_mark_job(letter)};
    ReturnMark returned;
    /* A replay takes this mark off, so it is the later of the two. */
    if (return_mark_read(letter->message, &returned)) {
        lineage.mark = returned.sent;
        lineage.has_header = lineage.is_return = true;
        lineage.replay_count = returned.sent.count;
        lineage.is_doubtful |= returned.is_doubtful;
        return lineage;
    }
    lineage.has_header =
        replay_mark_read(letter->message, &lineage.mark) ||
        (letter->source && replay_mark_parse(letter->source->wrapped_replay_mark, &lineage.mark));
    return lineage;
}

static bool details_fit(SentDigest sent, SentDigest own)
{
    return (!sent.key || !own.key || sent.key == own.key) &&
           (!sent.correlation_id || !own.correlation_id ||
            sent.correlation_id == own.correlation_id);
}

int64_t sent_copy_key(SentDigest digest, Bytes message_id)
{
    return digest_int64(DIGEST_OF(bytes_of(&digest.body, sizeof digest.body), message_id));
}

bool lineage_needs_copies(const Lineage *lineage, const Letter *letter)
{
    return !lineage->has_header && !id_is_set(lineage->copy_job) && letter->message;
}

void lineage_follow_copy(Lineage *lineage, const Letter *letter, const SentCopy *copy)
{
    const Origin *origin = letter->origin;
    bool went_here =
        (!*origin->broker || g_str_equal(origin->broker, copy->broker)) &&
        (*origin->queue ? g_str_equal(origin->queue, copy->queue) : letter->message->id.len > 0);
    if (id_is_set(lineage->copy_job) || !went_here ||
        !details_fit(copy->digest, sent_digest_of(letter->message)) ||
        failure_order(letter, copy->sent_at_us) == FAILED_BEFORE)
        return;
    lineage->copy_job = copy->job;
    lineage->copied_at_us = copy->sent_at_us;
}

Doubt lineage_doubt(const Lineage *lineage, const Letter *letter, bool follows_success)
{
    if (id_is_set(lineage->copy_job))
        return DOUBT__DOUBT_COPY;
    return !lineage->is_doubtful ? DOUBT__DOUBT_UNSPECIFIED
           : follows_success     ? DOUBT__DOUBT_EARLIER_SUCCESS
           : letter->doubt       ? letter->doubt
                                 : DOUBT__DOUBT_POSSIBLE_REDELIVERY;
}

static void link_to(Lineage *lineage, const LastSend *send, Link link)
{
    /* A copy has its original's id, key and bytes, so those do not show a second death. */
    if (id_is_set(lineage->copy_job) && !lineage->has_header)
        return;
    lineage->link = link;
    lineage->replay_count = link ? send->replay_count + 1 : 0;
    if (!lineage->has_header)
        lineage->mark =
            link ? (ReplayMark){send->letter, send->job, lineage->replay_count} : (ReplayMark){0};
}

void lineage_follow_header(Lineage *lineage, const Letter *letter, const LastSend *named)
{
    if (lineage->is_return) {
        lineage->link = LINK_CERTAIN;
        /* This is still known once retention has deleted the letter. */
        lineage->is_doubtful |=
            named->state == STATE__STATE_REPLAYED || named->state == STATE__STATE_DIED_AGAIN;
        return;
    }
    /* A full queue may dead-letter what it refuses, and have taken a later attempt. */
    bool may_be_refusal = letter->failure->reason == REASON__REASON_OVERFLOW &&
                          failure_order(letter, last_send_time_us(named)) == FAILED_BEFORE;
    lineage->is_doubtful |= may_be_refusal;
    /* A queue further downstream may have inherited the header. */
    if (id_is_set(named->job) &&
        (named->went_here || named->came_from_here || !*letter->origin->queue))
        link_to(lineage, named, may_be_refusal ? LINK_PROBABLE : LINK_CERTAIN);
}

/* A reporter may leave headers out. A drain does not, so a copy without the header is no replay. */
bool lineage_needs_id(const Lineage *lineage, const Letter *letter)
{
    return !lineage->has_header && !letter->source && letter->message &&
           letter->message->id.len > 0;
}

static bool was_sent_here_as(const LastSend *send, const Letter *letter)
{
    if (!send->went_here || !letter->message)
        return false;
    SentDigest sent = send->digest;
    SentDigest own = sent_digest_of(letter->message);
    return sent.body == own.body && details_fit(sent, own);
}

bool lineage_follow_id(Lineage *lineage, const Letter *letter, const LastSend *same_id)
{
    int64_t sent_at_us = last_send_time_us(same_id);
    if (sent_at_us == 0 || !was_sent_here_as(same_id, letter))
        return false;
    /* Then it is no second death, and may tell of the first one. */
    if (failure_order(letter, sent_at_us) == FAILED_BEFORE)
        lineage->is_doubtful = true;
    else
        link_to(lineage, same_id, LINK_CERTAIN);
    return true;
}

bool lineage_closes(Lineage *lineage, State previous)
{
    /* One replay came back twice, and one message must not be plainly open twice. */
    bool is_closed = previous == STATE__STATE_DIED_AGAIN;
    lineage->is_doubtful |= is_closed;
    return lineage->link == LINK_CERTAIN && !is_closed;
}

bool lineage_takes_back(Lineage *lineage, const LetterStatus *returned)
{
    if (letter_allows(returned, LETTER_DRAINED_AGAIN))
        return true;
    /* The job that returned it has yet to record that. Anyone else has dealt with it meanwhile. */
    lineage->is_doubtful |=
        returned->state != STATE__STATE_REPLAYING || !id_equal(returned->job, lineage->mark.job);
    return false;
}

/* A letter is returned twice after a crash, or when an operator insists. */
Id arrival_copy_key(const Arrival *arrival, const Lineage *lineage)
{
    if (!lineage->is_return || !arrival->letter->source)
        return arrival->copy_key;
    return digest_id(DIGEST_OF(BYTES("return"), bytes_of(&lineage->mark.letter, sizeof(Id))));
}

/* Checksums do here, since the key and the body are known to be the same. */
static int64_t details_of(const Letter *report)
{
    g_autoptr(Arena) arena = arena_new();
    Message rest = *report->message;
    rest.n_headers = 0;
    rest.body_value_case = MESSAGE__BODY_VALUE__NOT_SET;
    int64_t sum = checksum(checksum(0, report->origin->consumer), proto_pack(arena, &rest));
    /* A sum, since a reporter may list a map's headers in another order each time. */
    const Message *message = report->message;
    for (size_t top = 0, end = 0; top < message->n_headers; top = end) {
        end = header_skip(message, top);
        for (size_t i = top; i < end && !header_changes_in_transit(message->headers[top]); i++)
            sum += checksum(0, proto_pack(arena, message->headers[i]));
    }
    return sum;
}

static Fingerprint fingerprint_of(const Letter *report)
{
    const Origin *origin = report->origin;
    const Message *message = report->message;
    const Failure *failure = report->failure;
    Fingerprint fingerprint = {
        .failure = checksum(checksum(checksum(0, failure->type), failure->code), failure->text),
        .failed_at_us = failure->time ? timestamp_to_us(failure->time) : 0,
    };
    /* Without a message, only the failure tells two reports apart. */
    if (!message)
        return (Fingerprint){1, fingerprint.failure, fingerprint.failure, fingerprint.failed_at_us};
    int64_t place[] = {origin->partition_value_case ? origin->partition : -1,
                       origin->offset_value_case ? origin->offset : -1, message_has_body(message)};
    fingerprint.message = digest_int64(DIGEST_OF(
        message_body(message), message->id, message->correlation_id,
        message->key_value_case ? message->key : BYTES(""), bytes_of(place, sizeof place)));
    fingerprint.details = details_of(report);
    return fingerprint;
}

void report_identify(Arrival *report, Bytes idempotency_key)
{
    const Letter *letter = report->letter;
    Bytes broker = bytes_of_string(letter->origin->broker);
    Bytes queue = bytes_of_string(letter->origin->queue);
    const Timestamp *time = letter->failure->time;
    if (idempotency_key.len > 0) {
        Lineage lineage = lineage_of(letter);
        ReplayMark mark = lineage.has_header ? lineage.mark : (ReplayMark){.job = lineage.copy_job};
        report->identity = IDENTITY_REPORTED;
        report->key = digest_id(DIGEST_OF(BYTES("report"), broker, queue, idempotency_key,
                                          bytes_of(&mark.letter, sizeof(Id)),
                                          bytes_of(&mark.job, sizeof(Id))));
        report->fingerprint = fingerprint_of(letter);
    } else if (time && time->nanos != 0) {
        /* Equal reports may be two payments, but those seldom fail in the same instant. */
        Fingerprint fingerprint = fingerprint_of(letter);
        report->identity = IDENTITY_POSSIBLE;
        report->key = digest_id(
            DIGEST_OF(BYTES("keyless"), broker, queue, bytes_of(&fingerprint, sizeof fingerprint)));
    }
}

static KeyVerdict try_next(Id *key, Bytes difference)
{
    *key = digest_id(DIGEST_OF(bytes_of(key, sizeof *key), difference));
    return KEY_TRY_NEXT;
}

static KeyVerdict keep_in_doubt(Lineage *lineage)
{
    lineage->is_doubtful = lineage->may_be_repeat = true;
    return KEY_OWN_LETTER;
}

void lineage_note_copy(Lineage *lineage)
{
    keep_in_doubt(lineage);
}

/* A reporter derives its key from the message, so a replay that fails again repeats the key.
 * Without the replay header, only its failure tells it from a late retry of the first report. */
static bool is_late_retry(const Fingerprint *own, const Fingerprint *first, FailureOrder order)
{
    if (first->failed_at_us == 0)
        return order == FAILED_BEFORE;
    return own->failed_at_us == first->failed_at_us && order != FAILED_IN_THAT_SECOND;
}

static void follow_key(Lineage *lineage, const Arrival *arrival, const KeyHolder *holder,
                       FailureOrder order)
{
    const Fingerprint *own = &arrival->fingerprint;
    const LastSend *send = &holder->send;
    bool may_be_replay = order != FAILED_BEFORE && was_sent_here_as(send, arrival->letter);
    bool is_another_failure = own->failure != holder->fingerprint.failure ||
                              own->failed_at_us != holder->fingerprint.failed_at_us;
    bool is_known_by_id =
        lineage->link == LINK_CERTAIN && id_equal(lineage->mark.letter, send->letter);
    /* The doubt stays, also when a later letter under this key is its likelier predecessor. */
    if (!may_be_replay || !is_another_failure)
        keep_in_doubt(lineage);
    link_to(lineage, send,
            !may_be_replay                            ? LINK_NONE
            : !lineage->is_doubtful || is_known_by_id ? LINK_CERTAIN
                                                      : LINK_PROBABLE);
}

static KeyVerdict judge_report(const Arrival *arrival, const KeyHolder *holder, Id *key,
                               Lineage *lineage)
{
    const Fingerprint *own = &arrival->fingerprint;
    if (own->message != holder->fingerprint.message)
        return try_next(key, bytes_of(&own->message, sizeof own->message));
    /* The key is that of the original, or of an earlier copy. */
    if (lineage->copied_at_us > 0 &&
        id_time_us(holder->send.letter) < id_time_us(lineage->copy_job))
        return try_next(key, bytes_of(&lineage->copy_job, sizeof(Id)));
    int64_t sent_at_us = lineage->has_header ? 0 : last_send_time_us(&holder->send);
    FailureOrder order = failure_order(arrival->letter, sent_at_us);
    if (sent_at_us != 0 && !is_late_retry(own, &holder->fingerprint, order)) {
        follow_key(lineage, arrival, holder, order);
        return try_next(key, bytes_of(&holder->send.job, sizeof(Id)));
    }
    if (own->details == holder->fingerprint.details)
        return KEY_DUPLICATE;
    keep_in_doubt(lineage);
    return try_next(key, bytes_of(&own->details, sizeof own->details));
}

KeyVerdict identity_judge(const Arrival *arrival, const KeyHolder *holder, Id *key,
                          Lineage *lineage)
{
    g_assert(arrival->identity != IDENTITY_NONE);
    if (arrival->identity == IDENTITY_REPORTED)
        return judge_report(arrival, holder, key, lineage);
    if (arrival->identity == IDENTITY_CERTAIN)
        return KEY_DUPLICATE;
    /* Without an id, two first deliveries are two payments. With one, a broker that dead-letters
     * at least once may have sent the message twice, or its producer reuses ids. */
    bool has_id = arrival->letter->message && arrival->letter->message->id.len > 0;
    if (arrival->identity == IDENTITY_FIRST && !has_id && !holder->by_redelivery)
        return KEY_OWN_LETTER;
    return keep_in_doubt(lineage);
}
