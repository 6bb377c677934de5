/* letter/trace_context.c: reads W3C Trace Context, Zipkin's B3 and SkyWalking's sw8. */
#include "letter/trace_context.h"

#include "base/digest.h"
#include "letter/cause/scan.h"
#include "letter/header.h"

enum {
    SW8_ID_BASE64_MAX = 200
};

/* A context as its headers spell it. */
typedef struct {
    Bytes trace_id;
    Bytes span_id;
    bool sampled;
} Spelling;

/* The last header of that name, as a tracer appends its own to those of a forwarded record. A JMS
 * property's name cannot hold a hyphen, so tracers write an underscore there. */
static Bytes header_value(const Message *message, const char *name)
{
    size_t size = strlen(name);
    for (size_t i = message->n_headers; i-- > 0;) {
        const Header *header = message->headers[i];
        bool same = header->depth == 0 && header->name.len == size;
        for (size_t at = 0; same && at < size; at++) {
            char c = g_ascii_tolower(scan_at(header->name, at));
            same = (c == '_' ? '-' : c) == name[at];
        }
        if (!same)
            continue;
        Bytes value = scan_trim(header_bytes(header));
        /* Spring's Kafka header mapper writes a string as JSON. */
        if (scan_take(&value, "\""))
            scan_drop(&value, "\"");
        return value;
    }
    return BYTES("");
}

static Bytes take_field(Bytes *rest)
{
    Bytes field = scan_until(*rest, scan_find(*rest, "-"));
    *rest = scan_from(*rest, field.len + 1);
    return field;
}

static bool is_id(Bytes text, size_t digits)
{
    if (text.len != digits || !scan_is_hex(text))
        return false;
    while (scan_starts(text, "0"))
        text = scan_from(text, 1);
    return text.len > 0;
}

static bool read_traceparent(const Message *message, Spelling *out)
{
    Bytes rest = header_value(message, "traceparent");
    Bytes version = take_field(&rest);
    out->trace_id = take_field(&rest);
    out->span_id = take_field(&rest);
    Bytes flags = take_field(&rest);
    if (version.len != 2 || !scan_is_hex(version) || flags.len != 2 || !scan_is_hex(flags))
        return false;
    out->sampled = g_ascii_xdigit_value(scan_at(flags, 1)) & 1;
    /* Only a later version may have more fields. */
    return !scan_is_any(version, SCAN_LIST("ff", "FF")) &&
           (rest.len == 0 || !bytes_is(version, "00")) && is_id(out->trace_id, 32) &&
           is_id(out->span_id, 16);
}

static bool accept_b3(Bytes trace_id, Bytes span_id, Bytes sampling, Spelling *out)
{
    *out = (Spelling){trace_id, span_id, !scan_is_any(sampling, SCAN_LIST("0", "false"))};
    return is_id(trace_id, 32) || is_id(trace_id, 16);
}

static bool read_b3(const Message *message, Spelling *out)
{
    Bytes rest = header_value(message, "b3");
    Bytes trace_id = take_field(&rest);
    Bytes span_id = take_field(&rest);
    return accept_b3(trace_id, span_id, take_field(&rest), out) ||
           accept_b3(header_value(message, "x-b3-traceid"), header_value(message, "x-b3-spanid"),
                     header_value(message, "x-b3-sampled"), out);
}

/* Empty unless it is padded base64 of printable ASCII. */
static Bytes decode_sw8_id(Arena *arena, Bytes encoded)
{
    if (encoded.len == 0 || encoded.len > SW8_ID_BASE64_MAX || encoded.len % 4 != 0)
        return BYTES("");
    for (size_t i = 0; i < encoded.len; i++)
        if (!g_ascii_isalnum(encoded.data[i]) && !scan_is_one_of(scan_at(encoded, i), "+/="))
            return BYTES("");
    Bytes id = bytes_copy(arena, encoded);
    g_base64_decode_inplace((char *)id.data, &id.len);
    for (size_t i = 0; i < id.len; i++)
        if (!g_ascii_isgraph(id.data[i]))
            return BYTES("");
    return id;
}

static bool read_sw8(Arena *arena, const Message *message, Spelling *out)
{
    Bytes rest = header_value(message, "sw8");
    Bytes sampling = take_field(&rest);
    *out = (Spelling){.trace_id = decode_sw8_id(arena, take_field(&rest)),
                      .sampled = bytes_is(sampling, "1")};
    return scan_is_any(sampling, SCAN_LIST("0", "1")) && out->trace_id.len > 0 && rest.len > 0;
}

static bool read_context(Arena *arena, const Message *message, Spelling *out)
{
    if (!message ||
        !(read_traceparent(message, out) || read_b3(message, out) || read_sw8(arena, message, out)))
        return false;
    out->trace_id = bytes_copy(arena, out->trace_id);
    for (size_t i = 0; i < out->trace_id.len; i++)
        out->trace_id.data[i] = (uint8_t)g_ascii_tolower(scan_at(out->trace_id, i));
    return true;
}

const char *trace_id_of(Arena *arena, const Message *message)
{
    Spelling spelling;
    return read_context(arena, message, &spelling) ? (const char *)spelling.trace_id.data : "";
}

static void decode_hex(Bytes hex, uint8_t *out)
{
    for (size_t i = 0; i < hex.len; i += 2)
        out[i / 2] = (uint8_t)(g_ascii_xdigit_value(scan_at(hex, i)) * 16 +
                               g_ascii_xdigit_value(scan_at(hex, i + 1)));
}

bool trace_context_of(Arena *arena, const Message *message, TraceContext *out)
{
    Spelling spelling;
    if (!read_context(arena, message, &spelling))
        return false;
    *out = (TraceContext){.sampled = spelling.sampled};
    Bytes id = spelling.trace_id;
    if (is_id(id, 32) || is_id(id, 16)) {
        decode_hex(id, out->trace_id + sizeof out->trace_id - id.len / 2);
    } else {
        Digest digest = DIGEST_OF(id);
        memcpy(out->trace_id, digest.bytes, sizeof out->trace_id);
    }
    if (is_id(spelling.span_id, 16))
        decode_hex(spelling.span_id, out->parent_span_id);
    return true;
}
