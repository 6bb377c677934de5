/* letter/column.c: the names of the columns, and their values. */
#include "letter/column.h"

#include "base/clock.h"

#include <inttypes.h>
#include <string.h>

typedef enum {
    /* These are known even of a damaged letter. */
    COLUMN_ID,
    COLUMN_STATE,
    COLUMN_DOUBTFUL,
    COLUMN_SUCCEEDED,
    COLUMN_RECEIVED,
    COLUMN_FAILED,
    COLUMN_TIME,
    COLUMN_BROKER,
    COLUMN_QUEUE,
    COLUMN_CAUSE,
    COLUMN_REASON,
    COLUMN_REPLAY_COUNT,
    COLUMN_JOB,
    COLUMN_PREVIOUS,
    /* These are not. */
    COLUMN_CONSUMER,
    COLUMN_PARTITION,
    COLUMN_OFFSET,
    COLUMN_TYPE,
    COLUMN_CODE,
    COLUMN_TEXT,
    COLUMN_ERROR,
    COLUMN_TRACE,
    COLUMN_MESSAGE_ID,
    COLUMN_CORRELATION_ID,
    COLUMN_CONTENT_TYPE,
    COLUMN_RECORD_KEY,
    COLUMN_BODY_BYTES,
    COLUMN_BODY,
    COLUMN_FIELD
} ColumnKind;

static const char *const names[] = {
    [COLUMN_ID] = "id",
    [COLUMN_STATE] = "state",
    [COLUMN_DOUBTFUL] = "doubtful",
    [COLUMN_SUCCEEDED] = "succeeded",
    [COLUMN_RECEIVED] = "received",
    [COLUMN_FAILED] = "failed",
    [COLUMN_TIME] = "time",
    [COLUMN_BROKER] = "broker",
    [COLUMN_QUEUE] = "queue",
    [COLUMN_CAUSE] = "cause",
    [COLUMN_REASON] = "reason",
    [COLUMN_REPLAY_COUNT] = "replay_count",
    [COLUMN_JOB] = "job",
    [COLUMN_PREVIOUS] = "previous",
    [COLUMN_CONSUMER] = "consumer",
    [COLUMN_PARTITION] = "partition",
    [COLUMN_OFFSET] = "offset",
    [COLUMN_TYPE] = "type",
    [COLUMN_CODE] = "code",
    [COLUMN_TEXT] = "text",
    [COLUMN_ERROR] = "error",
    [COLUMN_TRACE] = "trace",
    [COLUMN_MESSAGE_ID] = "message_id",
    [COLUMN_CORRELATION_ID] = "correlation_id",
    [COLUMN_CONTENT_TYPE] = "content_type",
    [COLUMN_RECORD_KEY] = "record_key",
    [COLUMN_BODY_BYTES] = "body_bytes",
    [COLUMN_BODY] = "body",
    [COLUMN_FIELD] = NULL,
};

static ColumnKind kind_of(Bytes text)
{
    g_autofree char *name = g_strndup(text.len ? (const char *)text.data : "", text.len);
    g_strdelimit(name, "-", '_');
    ColumnKind kind = 0;
    while (kind < COLUMN_FIELD && g_ascii_strcasecmp(name, names[kind]) != 0)
        kind++;
    return kind;
}

bool letter_column_is_name(Bytes text)
{
    return kind_of(text) != COLUMN_FIELD;
}

bool letter_column_parse(Arena *arena, const char *text, const BusinessKeys *keys,
                         LetterColumn *out, Error *err)
{
    *out = (LetterColumn){.kind = kind_of(bytes_of_string(text))};
    return out->kind != COLUMN_FIELD ||
           field_parse_besides(arena, text, names, keys, &out->field, err) ||
           error_wrap(err, "column `%s`",
                      bytes_to_text(arena, bytes_slice(bytes_of_string(text), 0, 60)));
}

/* For what dlo itself writes. NULL for any other column. */
static const char *own_text(Arena *arena, ColumnKind kind, const Letter *letter)
{
    const Origin *origin = letter->origin;
    Reason reason = letter->failure->reason;
    switch (kind) {
    case COLUMN_ID:
        return letter->id;
    case COLUMN_STATE:
        return proto_enum_word(arena, &state__descriptor, (int)letter->state);
    case COLUMN_DOUBTFUL:
        return letter->doubt ? "true" : "false";
    case COLUMN_SUCCEEDED:
        return letter->confirmation ? "true" : "false";
    case COLUMN_RECEIVED:
        return time_format(arena, timestamp_to_us(letter->receive_time));
    case COLUMN_FAILED:
    case COLUMN_TIME:
        return time_format(arena, letter_failed_at_us(letter));
    case COLUMN_BROKER:
        return origin->broker;
    case COLUMN_QUEUE:
        return origin->queue;
    case COLUMN_CAUSE:
        return letter->cause_id;
    case COLUMN_REASON:
        return proto_enum_word(arena, &reason__descriptor, (int)reason);
    case COLUMN_REPLAY_COUNT:
        return arena_printf(arena, "%u", letter->replay_count);
    case COLUMN_JOB:
        return letter->job_id;
    case COLUMN_PREVIOUS:
        return letter->previous_id;
    case COLUMN_PARTITION:
        return origin->partition_value_case ? arena_printf(arena, "%d", origin->partition) : "";
    case COLUMN_OFFSET:
        return origin->offset_value_case ? arena_printf(arena, "%" PRId64, origin->offset) : "";
    case COLUMN_TRACE:
        return letter->trace_id;
    case COLUMN_BODY_BYTES:
        return arena_printf(arena, "%zu", message_body(letter->message).len);
    default:
        return NULL;
    }
}

static Bytes senders_text(ColumnKind kind, const Letter *letter)
{
    static const Message none = MESSAGE__INIT;
    const Message *message = letter->message ? letter->message : &none;
    switch (kind) {
    case COLUMN_CONSUMER:
        return letter->origin->consumer;
    case COLUMN_TYPE:
        return letter->failure->type;
    case COLUMN_CODE:
        return letter->failure->code;
    case COLUMN_MESSAGE_ID:
        return message->id;
    case COLUMN_CORRELATION_ID:
        return message->correlation_id;
    case COLUMN_CONTENT_TYPE:
        return message->content_type;
    case COLUMN_RECORD_KEY:
        return message->key_value_case ? message->key : BYTES("");
    default:
        return letter->failure->text;
    }
}

static Truth find_body(Arena *arena, BodyView *view, Bytes *value)
{
    if (!message_has_body(view->letter->message))
        return TRUTH_NO;
    const DecodedBody *body = body_view_decode(view);
    if (body->problem)
        return TRUTH_UNKNOWN;
    *value = bytes_copy(arena, body->format ? body->fields : body->content);
    return TRUTH_YES;
}

Truth letter_column_find(Arena *arena, const LetterColumn *column, BodyView *view, Bytes *value)
{
    ColumnKind kind = (ColumnKind)column->kind;
    if (kind >= COLUMN_CONSUMER && letter_is_damaged(view->letter))
        return TRUTH_UNKNOWN;
    if (kind == COLUMN_FIELD)
        return field_find(arena, &column->field, view, value);
    if (kind == COLUMN_BODY)
        return find_body(arena, view, value);
    const char *own = own_text(arena, kind, view->letter);
    *value = own ? bytes_of_string(own) : senders_text(kind, view->letter);
    return truth_of(value->len > 0);
}
