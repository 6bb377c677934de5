/* broker/kafka/pointers/pointer.c: finds the record, and checks that it is the one that was meant.
 */
#include "broker/kafka/pointers/pointer.h"

#include "broker/dialects/pick.h"
#include "broker/kafka/record.h"
#include "letter/replay_mark.h"

static bool is_copy(const Message *pointer)
{
    return message_has_body(pointer) || pointer->key_value_case;
}

/* A copy may have inherited a pointer's headers, so it counts only if it was read by them. */
static const Dialect *pointer_dialect(Arena *arena, DialectSet dialects, const Letter *letter)
{
    if (!is_copy(letter->message))
        dialects = dialects_fitting(arena, dialects, letter);
    for (size_t i = 0; i < dialects.count; i++) {
        const Dialect *dialect = dialects.items[i];
        if (dialect->pointer &&
            (!is_copy(letter->message) || g_str_equal(dialect->name, letter->source->dialect)))
            return dialect;
    }
    return NULL;
}

/* From the dialect, since the letter's origin may be disputed, or be the config's. */
static bool read_place(const Picker *picker, RecordPlace *out, Error *err)
{
    const Dialect *dialect = picker->dialect;
    int64_t partition = 0;
    out->topic = dialect_name(picker->arena, picks_text(picker, dialect->origin));
    if (!*out->topic || !picks_number(picker, dialect->partition, INT32_MAX, &partition) ||
        !picks_number(picker, dialect->offset, INT64_MAX, &out->offset))
        return error_set(err, ERROR_NOT_FOUND, "it does not name a topic, partition and offset");
    out->partition = (int32_t)partition;
    return !g_str_has_prefix(out->topic, "__") ||
           error_set(err, ERROR_FORBIDDEN, "topic %s is Kafka's own", out->topic);
}

/* A topic that was made anew has other records at the old offsets. */
static bool check_copy(const Message *copy, const Message *record, Error *err)
{
    bool is_same = copy->key_value_case == record->key_value_case &&
                   message_has_body(copy) == message_has_body(record) &&
                   bytes_equal(copy->key, record->key) && bytes_equal(copy->body, record->body);
    return is_same || error_set(err, ERROR_NOT_FOUND, "another record is at that offset now");
}

static bool is_newer(const Message *record, const Message *pointer)
{
    return pointer->kafka->timestamp_value_case &&
           record->kafka->timestamp > pointer->kafka->timestamp;
}

static bool fetch_record(KafkaFetcher *fetcher, const Picker *picker, Letter *letter, Error *err)
{
    Arena *arena = picker->arena;
    const Message *pointer = letter->message;
    g_autoptr(rd_kafka_message_t) record = NULL;
    RecordPlace place;
    if (!read_place(picker, &place, err) || !kafka_fetch(fetcher, place, &record, err))
        return false;
    Message *message = kafka_read_message(arena, record, letter->source);
    if (is_copy(pointer) && !check_copy(pointer, message, err))
        return false;
    if (!is_copy(pointer) && is_newer(message, pointer))
        letter->doubt = DOUBT__DOUBT_POSSIBLY_OTHER_RECORD;

    /* They stay for whoever reads the letter, and a replay takes them off. */
    Header **headers = ARENA_NEW(arena, Header *, message->n_headers + pointer->n_headers);
    for (size_t i = 0; i < message->n_headers; i++)
        headers[i] = message->headers[i];
    for (size_t i = 0; i < pointer->n_headers; i++)
        headers[message->n_headers++] = pointer->headers[i];
    message->headers = headers;
    letter->message = message;
    return true;
}

bool kafka_follow_pointer(KafkaFetcher *fetcher, DialectSet dialects, Arena *arena, Letter *letter,
                          Error *err)
{
    const Picker picker = {
        .arena = arena, .letter = letter, .dialect = pointer_dialect(arena, dialects, letter)};
    /* dlo returns such a letter with its record. */
    bool has_record =
        is_copy(letter->message) && return_mark_read(letter->message, &(ReturnMark){0});
    if (!picker.dialect || has_record || fetch_record(fetcher, &picker, letter, err))
        return true;
    if (err->code != ERROR_NOT_FOUND && err->code != ERROR_FORBIDDEN && err->code != ERROR_CORRUPT)
        return false;
    bool has_copy = is_copy(letter->message);
    letter->source->defect =
        arena_printf(arena, "%s could not be fetched: %s",
                     has_copy ? "its record's headers" : "the record that it points to",
                     bytes_to_text(arena, bytes_of_string(err->message)));
    /* A right can be granted, and a replay then follows the pointer. */
    if (!has_copy && err->code != ERROR_FORBIDDEN)
        letter->message = NULL;
    return true;
}
