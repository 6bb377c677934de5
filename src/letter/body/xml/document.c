/* letter/body/xml/document.c: expat's events, gathered into elements. */
#include "letter/body/xml/document.h"

#include <expat.h>
#include <string.h>

G_DEFINE_AUTO_CLEANUP_FREE_FUNC(XML_Parser, XML_ParserFree, NULL)

/* An element whose end has not come yet. */
typedef struct {
    XmlElement *element;
    XmlElement **link; /* For its next child. */
    size_t text_start;
} OpenElement;

typedef struct {
    XML_Parser parser;
    Arena *arena;
    Error *err;
    bool has_failed;
    Bytes input;
    size_t values;
    size_t values_max;
    GString *text;       /* Of the open elements, the outermost first. */
    GPtrArray *siblings; /* For sorting. */
    size_t depth;
    OpenElement open[BODY_DEPTH_MAX + 1];
} Parsing;

Bytes xml_local_name(Bytes name)
{
    const uint8_t *colon = name.len > 0 ? memchr(name.data, ':', name.len) : NULL;
    return colon ? bytes_slice(name, (size_t)(colon + 1 - name.data), name.len) : name;
}

bool xml_declares_namespace(Bytes attribute_name)
{
    return bytes_is(attribute_name, "xmlns") || bytes_has_prefix(attribute_name, "xmlns:");
}

size_t xml_space_length(Bytes text)
{
    size_t length = 0;
    while (length < text.len && text.data[length] && strchr(" \t\r\n", text.data[length]))
        length++;
    return length;
}

static void stop(Parsing *parsing)
{
    parsing->has_failed = true;
    XML_StopParser(parsing->parser, false);
}

static bool count_values(Parsing *parsing, size_t count)
{
    parsing->values += count;
    return parsing->values <= parsing->values_max ||
           error_set(parsing->err, ERROR_TOO_LARGE,
                     "it has more than the limit of %zu elements and equals signs",
                     parsing->values_max);
}

static Bytes event_bytes(const Parsing *parsing)
{
    return bytes_of(parsing->input.data + XML_GetCurrentByteIndex(parsing->parser),
                    (size_t)XML_GetCurrentByteCount(parsing->parser));
}

/* expat does not say where attributes stand, but it has checked the tag and keeps their order. */
static XmlAttribute take_attribute(Arena *arena, Bytes *rest, const char *name, const char *value)
{
    size_t quote = 0;
    while (rest->data[quote] != '"' && rest->data[quote] != '\'')
        quote++;
    size_t end = quote + 1;
    while (rest->data[end] != rest->data[quote])
        end++;
    Bytes source = bytes_slice(*rest, 0, end + 1);
    *rest = bytes_slice(*rest, end + 1, rest->len);
    return (XmlAttribute){bytes_of(source.data + xml_space_length(source), strlen(name)),
                          bytes_copy(arena, bytes_of_string(value)), source};
}

static void start_element(void *context, const char *name, const char **attributes)
{
    Parsing *parsing = context;
    if (!count_values(parsing, 1) ||
        (parsing->depth == BODY_DEPTH_MAX &&
         !error_set(parsing->err, ERROR_TOO_LARGE,
                    "it is nested deeper than the limit of %d levels", BODY_DEPTH_MAX))) {
        stop(parsing);
        return;
    }
    OpenElement *parent = &parsing->open[parsing->depth];
    XmlElement *element = *parent->link = ARENA_NEW(parsing->arena, XmlElement, 1);
    parent->link = &element->next;
    element->parent = parent->element;
    element->source = event_bytes(parsing);
    element->name = bytes_of(element->source.data + 1, strlen(name));
    element->content = bytes_of(element->source.data + element->source.len, 0);

    size_t count = (size_t)XML_GetSpecifiedAttributeCount(parsing->parser) / 2;
    Bytes rest = bytes_slice(element->source, 1 + element->name.len, element->source.len);
    element->attribute_count = count;
    element->attributes = count > 0 ? ARENA_NEW(parsing->arena, XmlAttribute, count) : NULL;
    for (size_t i = 0; i < count; i++)
        element->attributes[i] =
            take_attribute(parsing->arena, &rest, attributes[2 * i], attributes[2 * i + 1]);
    parsing->open[++parsing->depth] =
        (OpenElement){element, &element->first_child, parsing->text->len};
}

static int compare_local_names(const void *a, const void *b)
{
    return bytes_compare(xml_local_name((*(XmlElement *const *)a)->name),
                         xml_local_name((*(XmlElement *const *)b)->name));
}

/* GLib's sort is stable, so namesakes stay in their order. */
static void link_namesakes(GPtrArray *siblings, XmlElement *first)
{
    g_ptr_array_set_size(siblings, 0);
    for (XmlElement *child = first; child; child = child->next)
        g_ptr_array_add(siblings, child);
    g_ptr_array_sort(siblings, compare_local_names);
    XmlElement **sorted = (XmlElement **)siblings->pdata;
    for (size_t i = 1; i < siblings->len; i++) {
        sorted[i]->follows_namesake = compare_local_names(&sorted[i - 1], &sorted[i]) == 0;
        sorted[i - 1]->next_namesake = sorted[i]->follows_namesake ? sorted[i] : NULL;
    }
}

static void end_element(void *context, const char *name G_GNUC_UNUSED)
{
    Parsing *parsing = context;
    if (parsing->has_failed)
        return;
    OpenElement open = parsing->open[parsing->depth--];
    XmlElement *element = open.element;
    if (!bytes_has_suffix(element->source, "/>")) {
        Bytes tag = event_bytes(parsing);
        element->content.len = (size_t)(tag.data - element->content.data);
        element->source.len += element->content.len + tag.len;
    }
    Bytes text =
        bytes_of(parsing->text->str + open.text_start, parsing->text->len - open.text_start);
    if (bytes_equal(text, element->content))
        element->text = element->content;
    else if (!element->first_child || xml_space_length(text) < text.len)
        element->text = bytes_copy(parsing->arena, text);
    g_string_truncate(parsing->text, open.text_start);
    if (element->first_child)
        link_namesakes(parsing->siblings, element->first_child);
}

static void add_text(void *context, const char *text, int length)
{
    g_string_append_len(((Parsing *)context)->text, text, length);
}

/* expat calls this before it reads any of the declarations inside. */
static void refuse_doctype(void *context, const char *name G_GNUC_UNUSED,
                           const char *system_id G_GNUC_UNUSED, const char *public_id G_GNUC_UNUSED,
                           int has_subset G_GNUC_UNUSED)
{
    Parsing *parsing = context;
    error_set(parsing->err, ERROR_UNIMPLEMENTED, "it has a DOCTYPE, which dlo does not expand");
    stop(parsing);
}

/* No parser takes white space before the declaration, so it is a common reason for a dead letter.
 */
static Bytes without_lead(Bytes text)
{
    text = json_without_bom(text);
    return bytes_slice(text, xml_space_length(text), text.len);
}

static size_t count_equals_signs(Bytes text)
{
    size_t count = 0;
    for (size_t i = 0; i < text.len; i++)
        count += text.data[i] == '=';
    return count;
}

static bool run(XML_Parser parser, Bytes text)
{
    g_assert(parser);
    /* expat would take the text for UTF-16 if it began with a NUL or with such a BOM. */
    return bytes_has_prefix(text, "<") && !memchr(text.data, 0, text.len) &&
           XML_Parse(parser, (const char *)text.data, (int)text.len, true) == XML_STATUS_OK;
}

bool xml_parse(Arena *arena, Bytes text, size_t values_max, XmlElement **document, Error *err)
{
    g_auto(XML_Parser) parser = XML_ParserCreate("UTF-8");
    g_autoptr(GString) open_text = g_string_new(NULL);
    g_autoptr(GPtrArray) siblings = g_ptr_array_new();
    XmlElement *top = ARENA_NEW(arena, XmlElement, 1);
    top->source = top->content = text;
    Parsing parsing = {parser,
                       arena,
                       err,
                       .input = without_lead(text),
                       .values_max = values_max,
                       .text = open_text,
                       .siblings = siblings,
                       .open = {{top, &top->first_child}}};
    /* expat holds all of a tag's attributes before it tells of any, so they are counted first. */
    if (!count_values(&parsing, count_equals_signs(text)))
        return false;
    XML_SetUserData(parser, &parsing);
    XML_SetElementHandler(parser, start_element, end_element);
    XML_SetCharacterDataHandler(parser, add_text);
    XML_SetStartDoctypeDeclHandler(parser, refuse_doctype);
    if (run(parser, parsing.input)) {
        *document = top;
        return true;
    }
    const char *reason = XML_ErrorString(XML_GetErrorCode(parser));
    return !parsing.has_failed &&
           error_set(err, ERROR_INVALID, "line %lu: %s", XML_GetCurrentLineNumber(parser),
                     reason ? reason : "it is not XML");
}

bool xml_has_sound_namespaces(Bytes text)
{
    g_auto(XML_Parser) parser = XML_ParserCreateNS("UTF-8", '\n');
    return run(parser, without_lead(text));
}
