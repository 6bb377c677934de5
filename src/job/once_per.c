/* job/once_per.c: reading --once-per, and a letter's values for it. */
#include "job/once_per.h"

#include "base/digest.h"
#include "base/number.h"

bool once_per_parse(Arena *arena, const char *text, const BusinessKeys *keys, OncePer *out,
                    Error *err)
{
    *out = (OncePer){.kind = !*text                                        ? ONCE_PER_NOTHING
                             : g_ascii_strcasecmp(text, "message") == 0    ? ONCE_PER_MESSAGE
                             : g_ascii_strcasecmp(text, "message-id") == 0 ? ONCE_PER_MESSAGE_ID
                                                                           : ONCE_PER_FIELD};
    static const char *const words[] = {"message", "message-id", NULL};
    return out->kind != ONCE_PER_FIELD ||
           field_parse_besides(arena, text, words, keys, &out->field, err) ||
           error_wrap(err, "once_per");
}

static Id digest_for(const Origin *target, Bytes group, Bytes name, Bytes value)
{
    return digest_id(DIGEST_OF(bytes_of_string(target->broker), bytes_of_string(target->queue),
                               bytes_of(&target->topic, sizeof target->topic), group, name, value));
}

/* One producer writes 1.0, another "1.0" and a third 1, all for one payment. So text that JSON
 * would take for a number counts as that number. "007" is not such a text, and a label is never a
 * number. */
Truth once_per_read(Arena *arena, const Field *field, BodyView *view, Bytes *value)
{
    ExactNumber number;
    JsonValue json;
    Truth present = field_find_canonical(arena, field, view, value);
    if (present != TRUTH_YES)
        return present;
    if (field->kind != FIELD_LABEL && number_parse(*value, &number) && !number.extreme &&
        json_scan(*value, &json))
        *value = bytes_of_string(number_format(arena, &number));
    return truth_of(value->len > 0);
}

LetterValues once_per_values(const OncePer *once_per, const Letter *letter, const Origin *target)
{
    const Origin *origin = letter->origin;
    const Message *message = letter->message;
    LetterValues values = {0};
    /* Two groups that failed on one record each need it back. */
    Bytes group = origin->offset_value_case ? origin->consumer : BYTES("");
    if (origin->offset_value_case && origin->partition_value_case) {
        Digest place = DIGEST_OF(bytes_of_string(origin->broker), bytes_of_string(origin->queue),
                                 bytes_of(&origin->partition, sizeof origin->partition),
                                 bytes_of(&origin->offset, sizeof origin->offset));
        values.offset = digest_for(target, group, BYTES("offset"), bytes_of(&place, sizeof place));
    }
    if (message->id.len > 0)
        values.content = digest_for(target, group, message->id, message_body(message));

    if (once_per->kind == ONCE_PER_MESSAGE)
        values.value = id_is_set(values.content) ? values.content : values.offset;
    if (once_per->kind == ONCE_PER_MESSAGE_ID && message->id.len > 0)
        values.value = digest_for(target, BYTES(""), BYTES("message-id"), message->id);
    if (once_per->kind == ONCE_PER_FIELD) {
        g_autoptr(Arena) arena = arena_new();
        Bytes value;
        g_auto(BodyView) view = {once_per->field.decoders, letter, .may_wait = true};
        Truth present = once_per_read(arena, &once_per->field, &view, &value);
        values.is_unknown = present == TRUTH_UNKNOWN;
        if (present == TRUTH_YES)
            values.value =
                digest_for(target, BYTES(""), bytes_of_string(once_per->field.text), value);
    }
    return values;
}
