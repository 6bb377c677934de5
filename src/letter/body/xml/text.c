/* letter/body/xml/text.c: escaping, and what XML cannot hold at all. */
#include "letter/body/xml/text.h"

#define CDATA_START "<![CDATA["
#define CDATA_END "]]>"

bool xml_text_of(const XmlWriter *writer, const BodyNode *node, Bytes *text)
{
    Rewriter *base = writer->base;
    NodeKind kind = node_kind(node);
    if (kind == NODE_NULL)
        return rewriter_refuse(base, "cannot be null in XML: remove it, or make it \"\"");
    if (kind == NODE_ARRAY || kind == NODE_OBJECT)
        return rewriter_refuse(base, "must be a string, a number or a boolean");
    *text = node->json;
    if (kind == NODE_STRING && !scalar_to_text(base->arena, node->json, text, base->err))
        return false;
    for (size_t i = 0; i < text->len; i++)
        if (text->data[i] < ' ' && xml_space_length(bytes_slice(*text, i, i + 1)) == 0)
            return rewriter_refuse(base, "has a control character, which XML cannot hold");
    return true;
}

/* The reader judges what is not ASCII, when the patched body is read back. */
bool xml_check_name(const XmlWriter *writer, Bytes name)
{
    bool is_name = name.len > 0;
    for (size_t i = 0; is_name && i < name.len; i++) {
        char byte = (char)name.data[i];
        is_name = g_ascii_isalpha(byte) || byte == '_' || name.data[i] >= 0x80 ||
                  (i > 0 && (g_ascii_isdigit(byte) || byte == '-' || byte == '.' || byte == ':'));
    }
    return is_name || rewriter_refuse(writer->base, "must have a name that XML allows");
}

static const char *entity_of(gunichar character, char quote)
{
    switch (character) {
    case '&':
        return "&amp;";
    case '<':
        return "&lt;";
    case '>':
        return "&gt;";
    case '"':
        return quote == '"' ? "&quot;" : NULL;
    case '\'':
        return quote == '\'' ? "&apos;" : NULL;
    default:
        return NULL;
    }
}

/* A parser turns a carriage return into a line feed, and in an attribute both into a space. */
static bool needs_number(const XmlWriter *writer, gunichar character, char quote)
{
    return character == '\r' || (quote && character < ' ') ||
           (writer->wants_ascii && character >= 0x80);
}

void xml_put_escaped(const XmlWriter *writer, Bytes text, char quote)
{
    GString *out = writer->base->out;
    for (size_t at = 0; at < text.len; at += (size_t)g_utf8_skip[text.data[at]]) {
        gunichar character = g_utf8_get_char((const char *)text.data + at);
        if (entity_of(character, quote))
            g_string_append(out, entity_of(character, quote));
        else if (needs_number(writer, character, quote))
            g_string_append_printf(out, "&#%u;", character);
        else
            g_string_append_unichar(out, character);
    }
}

static bool fits_cdata(const XmlWriter *writer, Bytes text)
{
    for (size_t i = 0; i < text.len; i++)
        if (needs_number(writer, text.data[i], 0))
            return false;
    return !bytes_contain(text, BYTES(CDATA_END));
}

/* Content without elements has only these three kinds of markup. */
static void put_comments(GString *out, Bytes content)
{
    for (size_t at = 0; at < content.len; at++) {
        Bytes rest = bytes_slice(content, at, content.len);
        if (rest.data[0] != '<')
            continue;
        bool is_cdata = bytes_has_prefix(rest, CDATA_START);
        bool is_comment = bytes_has_prefix(rest, "<!--");
        const char *end = is_cdata ? CDATA_END : is_comment ? "-->" : "?>";
        Bytes markup = bytes_slice(rest, 0, is_comment ? strlen("<!---->") : strlen("<?x?>"));
        while (!bytes_has_suffix(markup, end))
            markup.len++;
        if (!is_cdata)
            wire_put(out, markup);
        at += markup.len - 1;
    }
}

void xml_put_text(const XmlWriter *writer, Bytes text, Bytes old)
{
    GString *out = writer->base->out;
    put_comments(out, old);
    if (!bytes_contain(old, BYTES(CDATA_START)) || !fits_cdata(writer, text)) {
        xml_put_escaped(writer, text, 0);
        return;
    }
    g_string_append(out, CDATA_START);
    wire_put(out, text);
    g_string_append(out, CDATA_END);
}
