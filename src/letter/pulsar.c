/* letter/pulsar.c: a key in base64 is kept as its bytes, so that searches and masks see it. */
#include "letter/pulsar.h"

#include "letter/header.h"
#include "json/encode.h"

#include <string.h>

static Bytes to_base64(Arena *arena, Bytes bytes)
{
    g_autofree char *text = g_base64_encode(bytes.data, bytes.len);
    return bytes_copy(arena, bytes_of_string(text));
}

void pulsar_key_set(Arena *arena, Message *message, Bytes text, bool is_base64)
{
    message_set_key(message, text);
    if (!is_base64)
        return;
    /* Several texts decode to the same bytes, and a replay must give the same text. */
    Bytes key = BYTES("");
    bool is_exact = text.len == 0 ||
                    (base64_decode(arena, text, &key) && bytes_equal(to_base64(arena, key), text));
    message->key = is_exact ? key : text;
    message->pulsar->key_encoding = is_exact ? PULSAR_KEY_ENCODING__PULSAR_KEY_ENCODING_BASE64
                                             : PULSAR_KEY_ENCODING__PULSAR_KEY_ENCODING_BAD_BASE64;
}

Bytes pulsar_key_text(Arena *arena, const Message *message)
{
    bool is_base64 = message->pulsar && message->pulsar->key_encoding ==
                                            PULSAR_KEY_ENCODING__PULSAR_KEY_ENCODING_BASE64;
    return is_base64 ? to_base64(arena, message->key) : message->key;
}

bool pulsar_id_parse(Bytes text, PulsarId *out)
{
    char copy[256];
    if (text.len == 0 || text.len >= sizeof copy || memchr(text.data, 0, text.len))
        return false;
    memcpy(copy, text.data, text.len);
    copy[text.len] = '\0';
    char *at = copy + text.len;
    while (at > copy && at[-1] != ';' && at[-1] != '>')
        at--;
    bool has_brackets = *at == '(';
    at += has_brackets;
    int64_t numbers[] = {-1, -1, -1, -1};
    size_t count = 0;
    do {
        at += count > 0;
        if (!g_ascii_isdigit(at[*at == '-']))
            return false;
        numbers[count++] = g_ascii_strtoll(at, &at, 10);
    } while (count < G_N_ELEMENTS(numbers) && *at == (has_brackets ? ',' : ':'));
    if (count < 3 || numbers[0] < 0 || numbers[1] < 0 || !g_str_equal(at, has_brackets ? ")" : ""))
        return false;
    *out = (PulsarId){numbers[0], numbers[1], numbers[2], numbers[3], count == 4};
    return true;
}

Bytes pulsar_origin_id(const Message *message)
{
    const Header *header = header_last(message, "ORIGIN_MESSAGE_ID");
    return header_bytes(header ? header : header_last(message, "ORIGIN_MESSAGE_IDY_TIME"));
}

bool pulsar_was_retried(const Message *message)
{
    return header_last(message, "RECONSUMETIMES") != NULL;
}

bool pulsar_may_have_died_with_batch(const Letter *letter)
{
    const Message *message = letter->message;
    PulsarId id;
    if (!message || !message->pulsar || !letter->source || letter->reported_message ||
        pulsar_was_retried(message) || !pulsar_id_parse(pulsar_origin_id(message), &id))
        return false;
    /* Go never writes a batch index. Java does where there is one, and names the subscription. */
    bool would_tell = id.has_batch_index || header_last(message, "REAL_SUBSCRIPTION");
    return id.batch_index >= 0 || !would_tell;
}

BodySchema *pulsar_body_schema(Arena *arena, PulsarSchema *schema)
{
    BodySchema *source = PROTO_NEW(arena, body_schema);
    source->format = PULSAR_SCHEMA_FORMAT;
    source->pulsar = schema;
    return source;
}

const PulsarSchema *letter_pulsar_schema(const Letter *letter)
{
    return letter->body_schema ? letter->body_schema->pulsar : NULL;
}
