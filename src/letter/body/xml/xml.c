/* letter/body/xml/xml.c: elements as JSON. One element is a string or an object by what it holds,
 * and several of a name are an array. Since that varies from one message to the next, pointers may
 * take any element for a list of one, and any text for an object with "#text". */
#include "letter/body/xml/xml.h"

#include "letter/body/xml/document.h"
#include "letter/body/xml/encoding.h"

enum {
    /* Of the limit on fields. Several copies of a document are in memory while it is read. */
    TEXT_SHARE = 4,
    /* About what an element takes in memory. */
    VALUE_BYTES = 128
};

/* The rests of those of a patch's paths that lead to a place. */
typedef struct {
    JsonPointer *items;
    size_t count;
    bool go_inside; /* One of them has more steps. */
    bool have_index;
} Paths;

static bool is_index(Bytes step)
{
    size_t index = 0;
    return bytes_is(step, "-") || json_step_index(step, &index);
}

static JsonPointer after_step(JsonPointer pointer)
{
    return (JsonPointer){pointer.steps + 1, pointer.count - 1};
}

static Paths paths_of(Arena *arena, const JsonPatch *patch)
{
    Paths paths = {0};
    for (size_t i = 0; patch && i < patch->count; i++) {
        ARENA_APPEND(arena, paths.items, paths.count, patch->operations[i].path);
        ARENA_APPEND(arena, paths.items, paths.count, patch->operations[i].from);
    }
    return paths;
}

/* Those that lead to the children of a name, whichever of them an index picks. */
static Paths paths_to(Arena *arena, Paths outer, Bytes name)
{
    Paths paths = {0};
    for (size_t i = 0; i < outer.count; i++) {
        if (outer.items[i].count == 0 || !bytes_equal(outer.items[i].steps[0], name))
            continue;
        JsonPointer rest = after_step(outer.items[i]);
        if (rest.count > 0 && is_index(rest.steps[0])) {
            paths.have_index = true;
            rest = after_step(rest);
        }
        paths.go_inside |= rest.count > 0;
        ARENA_APPEND(arena, paths.items, paths.count, rest);
    }
    return paths;
}

static bool is_object(const XmlElement *element, Paths paths)
{
    if (element->first_child || paths.go_inside)
        return true;
    /* A path that ends here means the text, as it does in a query. */
    if (paths.count > 0 && element->text.len > 0)
        return false;
    for (size_t i = 0; i < element->attribute_count; i++)
        if (!xml_declares_namespace(element->attributes[i].name))
            return true;
    return false;
}

static bool put_attribute(BodyWriter *out, XmlAttribute attribute)
{
    if (xml_declares_namespace(attribute.name))
        return true;
    const char *name = arena_printf(out->arena, "@%.*s", BYTES_FORMAT(attribute.name));
    return body_put_name(out, bytes_of_string(name)) && body_put_text(out, attribute.value);
}

static bool put_element(BodyWriter *out, const XmlElement *element, Paths paths);

static bool put_namesakes(BodyWriter *out, const XmlElement *first, Paths outer)
{
    Bytes name = xml_local_name(first->name);
    Paths paths = paths_to(out->arena, outer, name);
    bool is_list = first->next_namesake || paths.have_index;
    bool is_put = body_put_name(out, name) && (!is_list || body_open_array(out));
    for (const XmlElement *element = first; is_put && element; element = element->next_namesake)
        is_put = put_element(out, element, paths);
    return is_put && (!is_list || body_close_array(out));
}

static bool put_object(BodyWriter *out, const XmlElement *element, Paths paths)
{
    bool is_put = body_open_object(out);
    for (size_t i = 0; is_put && i < element->attribute_count; i++)
        is_put = put_attribute(out, element->attributes[i]);
    for (const XmlElement *child = element->first_child; is_put && child; child = child->next)
        is_put = child->follows_namesake || put_namesakes(out, child, paths);
    if (is_put && element->text.len > 0)
        is_put = body_put_name(out, BYTES(XML_TEXT_NAME)) && body_put_text(out, element->text);
    return is_put && body_close_object(out);
}

static bool put_element(BodyWriter *out, const XmlElement *element, Paths paths)
{
    if (is_object(element, paths) ? !put_object(out, element, paths)
                                  : !body_put_text(out, element->text))
        return false;
    body_note_source(out, (BodySource){.type = element});
    return true;
}

static bool check_size(const BodyWriter *out, Bytes text)
{
    size_t bytes_max = out->bytes_max / TEXT_SHARE;
    return text.len <= bytes_max ||
           error_set(out->err, ERROR_TOO_LARGE, "it is larger than the limit of %zu MiB",
                     bytes_max >> 20);
}

static bool read_body(const BodyInput *input, BodyWriter *out)
{
    if (!check_size(out, input->bytes))
        return false;
    const char *charset = xml_encoding(out->arena, input).charset;
    Bytes text;
    if (!xml_convert(out->arena, input->bytes, charset, NULL, &text))
        return error_set(out->err, ERROR_INVALID, "it is not in a character set that it names");
    XmlElement *document = NULL;
    return check_size(out, text) &&
           xml_parse(out->arena, text, out->bytes_max / VALUE_BYTES, &document, out->err) &&
           put_element(out, document, paths_of(out->arena, input->patch));
}

static bool find_member(JsonValue *value, Bytes step)
{
    return json_pointer_find((JsonPointer){&step, 1}, *value, value);
}

static JsonValue first_of(JsonValue value)
{
    JsonMember first = {0};
    return value.data[0] == '[' && json_next_member(value, &first) ? first.value : value;
}

static bool follow_step(JsonValue *value, Bytes step)
{
    if (is_index(step))
        return value->data[0] == '[' ? find_member(value, step) : bytes_is(step, "0");
    *value = first_of(*value);
    return value->data[0] == '"' ? bytes_is(step, XML_TEXT_NAME) : find_member(value, step);
}

/* Whether an object stands for text with attributes, and for no elements. */
static bool has_only_text(JsonValue object, JsonValue *text)
{
    JsonMember member = {0};
    while (json_next_member(object, &member) && bytes_has_prefix(member.name, "\"@"))
        continue;
    *text = member.value;
    return bytes_is(member.name, "\"" XML_TEXT_NAME "\"");
}

static bool find(JsonPointer pointer, JsonValue fields, JsonValue *found)
{
    for (size_t i = 0; i < pointer.count; i++)
        if (!follow_step(&fields, pointer.steps[i]))
            return false;
    fields = first_of(fields);
    JsonValue text;
    *found = fields.data[0] == '{' && has_only_text(fields, &text) ? text : fields;
    return true;
}

const BodyFormat xml_format = {
    .name = "xml",
    .media_types = (const char *const[]){"*/xml", "*+xml", NULL},
    .is_text = true,
    .has_magic = xml_has_magic,
    .read = read_body,
    .find = find,
    .write = xml_write,
};
