/* cli/commands/letters/body.c: choosing between JSON, text and hex. */
#include "cli/commands/letters/body.h"

#include "json/indent.h"

#include <string.h>

enum {
    TEXT_BYTES_SHOWN = 256 << 10,
    BINARY_BYTES_SHOWN = 4096,
    HEX_ROW_BYTES = 16,
};

void body_print_text(Output *out, Bytes text)
{
    g_autoptr(GString) line = g_string_new(NULL);
    for (size_t at = 0; at < text.len;) {
        const uint8_t *feed = memchr(text.data + at, '\n', text.len - at);
        size_t end = feed ? (size_t)(feed - text.data) : text.len;
        bool ends_in_crlf = feed && end > at && text.data[end - 1] == '\r';
        g_string_truncate(line, 0);
        text_append_safe(line, bytes_slice(text, at, end - ends_in_crlf));
        output_line(out, "  %s", line->str);
        at = end + 1;
    }
}

static void print_hex(Output *out, Bytes bytes)
{
    for (size_t at = 0; at < bytes.len; at += HEX_ROW_BYTES) {
        Bytes row = bytes_slice(bytes, at, at + HEX_ROW_BYTES);
        char hex[3 * HEX_ROW_BYTES + 1] = "";
        char plain[HEX_ROW_BYTES + 1] = "";
        for (size_t i = 0; i < row.len; i++) {
            g_snprintf(hex + 3 * i, 4, "%02x ", row.data[i]);
            plain[i] = g_ascii_isprint(row.data[i]) ? (char)row.data[i] : '.';
        }
        output_line(out, "  %08zx  %-*s |%s|", at, 3 * HEX_ROW_BYTES, hex, plain);
    }
}

/* Protobuf and Avro are often valid UTF-8, but full of controls that no text has. */
static bool is_text(Bytes body)
{
    for (size_t i = 0; i < body.len; i++)
        if (body.data[i] < '\a' || (body.data[i] > '\r' && body.data[i] < '\033'))
            return false;
    return bytes_are_utf8(body);
}

void body_print(Output *out, Bytes body)
{
    g_autoptr(Arena) arena = arena_new();
    bool as_text = is_text(body);
    Bytes indented;
    if (as_text && json_indent(arena, body, &indented))
        body = indented;
    Bytes shown = bytes_slice(body, 0, as_text ? TEXT_BYTES_SHOWN : BINARY_BYTES_SHOWN);
    (as_text ? body_print_text : print_hex)(out, shown);
    if (shown.len < body.len)
        output_line(out, "  … and more; `dlo show ID --body` writes all of it");
}
