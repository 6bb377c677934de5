/* broker/activemq/openwire/body.c: zlib, a text's length and encoding, and maps as text. */
#include "broker/activemq/openwire/body.h"

#include "broker/activemq/openwire/wire.h"
#include "letter/jms/java_text.h"
#include "letter/jms/primitives.h"

#include <zlib.h>

enum {
    INFLATE_STEP_BYTES = 16 << 10
};

#define FLUSH_MARK BYTES("\0\0\xff\xff")

/* Measures first, so that a bomb costs no memory. */
static const char *inflate_content(Arena *arena, Bytes packed, Bytes *out)
{
    z_stream stream = {.next_in = packed.data, .avail_in = (uInt)packed.len};
    if (inflateInit(&stream) != Z_OK)
        g_error("no memory for zlib");
    uint8_t step[INFLATE_STEP_BYTES];
    int status = Z_OK;
    while (status == Z_OK && stream.total_out <= BODY_INFLATED_BYTES_MAX) {
        stream.next_out = step;
        stream.avail_out = sizeof step;
        status = inflate(&stream, Z_NO_FLUSH);
    }
    uLong size = stream.total_out;
    /* Artemis flushes a stream and does not finish it. */
    bool is_flushed =
        status == Z_BUF_ERROR && packed.len >= FLUSH_MARK.len &&
        bytes_equal(bytes_slice(packed, packed.len - FLUSH_MARK.len, packed.len), FLUSH_MARK);
    const char *defect = NULL;
    if (size > BODY_INFLATED_BYTES_MAX) {
        defect = "the compressed body inflates to more than 64 MiB";
    } else if (status != Z_STREAM_END && !is_flushed) {
        defect = "the compressed body is damaged";
    } else {
        *out = bytes_of(arena_alloc(arena, size + 1, 1), size);
        inflateReset(&stream);
        stream.next_in = packed.data;
        stream.avail_in = (uInt)packed.len;
        stream.next_out = out->data;
        stream.avail_out = (uInt)size;
        inflate(&stream, Z_SYNC_FLUSH);
    }
    inflateEnd(&stream);
    return defect;
}

/* They begin with their length. Java's client compresses its whole buffer, which is longer. */
static const char *inflate_bytes(Arena *arena, Bytes content, Bytes *out)
{
    WireReader in = {.rest = content};
    uint64_t length = wire_read_number(&in, 4);
    const char *defect = inflate_content(arena, in.rest, out);
    if (defect || out->len < length)
        return defect ? defect : "the compressed body is not as long as it says";
    out->len = length;
    return NULL;
}

static const char *decode_text(Arena *arena, JmsProperties *jms, Bytes *body)
{
    WireReader in = {.rest = *body};
    Bytes encoded = wire_read_sized(&in, 4);
    if (in.failed || in.rest.len > 0)
        return "the text is not as long as it says";

    Bytes text = java_text_decode(arena, encoded);
    if (!java_text_is_valid(text))
        return "the text is not UTF-8";
    if (text.len == encoded.len)
        for (size_t i = 0; i < text.len && !jms->standard_utf8; i++)
            jms->standard_utf8 = text.data[i] == 0 || text.data[i] >= 0xf0;
    *body = text;
    return NULL;
}

static Bytes entry_value(Arena *arena, const Header *header)
{
    if (header->value_case == HEADER__VALUE_BYTES)
        return bytes_of_string(bytes_to_hex(arena, header->bytes));
    return java_text_decode(arena, header_to_text(arena, header));
}

/* The body itself is kept whole, so entries that cannot be read are only not shown. */
static void list_entries(Arena *arena, JmsProperties *jms, Bytes body)
{
    Message values = MESSAGE__INIT;
    (jms->kind == JMS_KIND__JMS_KIND_MAP ? primitives_read_map
                                         : primitives_read_stream)(arena, body, &values);
    for (size_t i = 0; i < values.n_headers; i++) {
        JmsEntry *entry = PROTO_NEW(arena, jms_entry);
        entry->name = values.headers[i]->name;
        entry->depth = values.headers[i]->depth;
        entry->type = primitive_java_type(values.headers[i]);
        entry->value = entry_value(arena, values.headers[i]);
        ARENA_APPEND(arena, jms->entries, jms->n_entries, entry);
    }
}

const char *body_decode(Arena *arena, Bytes content, Message *message)
{
    JmsProperties *jms = message->jms;
    bool is_bytes = jms->kind == JMS_KIND__JMS_KIND_BYTES;
    if (!content.data) {
        /* A BytesMessage has no null: one that nothing was written to is empty. */
        if (is_bytes)
            message_set_body(message, BYTES(""));
        jms->compressed = false;
        return NULL;
    }
    Bytes body = content;
    const char *defect = NULL;
    if (jms->compressed)
        defect = (is_bytes ? inflate_bytes : inflate_content)(arena, content, &body);
    if (!defect && jms->kind == JMS_KIND__JMS_KIND_TEXT)
        defect = decode_text(arena, jms, &body);
    if (!defect && (jms->kind == JMS_KIND__JMS_KIND_MAP || jms->kind == JMS_KIND__JMS_KIND_STREAM))
        list_entries(arena, jms, body);
    jms->undecoded = defect != NULL;
    message_set_body(message, defect ? content : body);
    return defect;
}

static void put_text(GString *out, const Message *message)
{
    size_t begin = wire_begin_sized(out);
    if (message->jms->standard_utf8)
        wire_put(out, message->body);
    else
        java_text_append(out, message->body);
    wire_end_sized(out, begin);
}

/* Replaces what was put since `begin`. */
static void compress_since(GString *out, size_t begin, bool with_length)
{
    size_t plain_size = out->len - begin;
    uLong size = compressBound(plain_size);
    g_autofree uint8_t *packed = g_malloc(size);
    if (compress(packed, &size, (const uint8_t *)out->str + begin, plain_size) != Z_OK)
        g_error("no memory for zlib");
    g_string_truncate(out, begin);
    if (with_length)
        wire_put_number(out, 4, plain_size);
    wire_put(out, bytes_of(packed, size));
}

void body_put(GString *out, const Message *message)
{
    const JmsProperties *jms = message->jms;
    wire_put_flag(out, message_has_body(message));
    if (!message_has_body(message))
        return;
    size_t begin = wire_begin_sized(out);
    if (jms->kind == JMS_KIND__JMS_KIND_TEXT && !jms->undecoded)
        put_text(out, message);
    else
        wire_put(out, message->body);
    if (jms->compressed && !jms->undecoded)
        compress_since(out, begin, jms->kind == JMS_KIND__JMS_KIND_BYTES);
    wire_end_sized(out, begin);
}
