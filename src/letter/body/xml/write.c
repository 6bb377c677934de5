/* letter/body/xml/write.c: a patched tree as XML. A changed element is written along its model, the
 * element that it was or replaces, so that all which lies between its values stays. */
#include "letter/body/xml/encoding.h"
#include "letter/body/xml/text.h"
#include "letter/body/xml/xml.h"

/* A member of an object: an attribute, the text, or the elements of one name. */
typedef struct {
    size_t index;
    size_t written; /* How many of its values. */
} Member;

/* An element that is being written. */
typedef struct {
    const XmlWriter *writer;
    const BodyNode *node;
    const XmlElement *model;
    GTree *members; /* By name. */
    Bytes name;     /* With its prefix. */
} Element;

static const XmlElement no_model;

static Bytes between(const uint8_t *start, const uint8_t *end)
{
    return bytes_of(start, (size_t)(end - start));
}

static const uint8_t *end_of(Bytes bytes)
{
    return bytes.data + bytes.len;
}

static void put(const Element *element, Bytes bytes)
{
    wire_put(element->writer->base->out, bytes);
}

static const XmlElement *source_of(const BodyNode *node)
{
    const XmlElement *source = node ? node->source.type : NULL;
    return source && source->parent ? source : NULL;
}

/* The element whose place it has. */
static const XmlElement *place_of(const BodyNode *node)
{
    return source_of(node->is_new || node->is_moved ? node->replaced : node);
}

/* Text takes the attributes of the element that it replaces, wherever it came from. */
static const XmlElement *model_of(const BodyNode *node)
{
    const XmlElement *own = source_of(node);
    const XmlElement *place = place_of(node);
    if (own && (body_node_is_object(node) || !place))
        return own;
    return place ? place : &no_model;
}

static int compare_names(const void *a, const void *b)
{
    return bytes_compare(*(const Bytes *)a, *(const Bytes *)b);
}

static GTree *index_members(Arena *arena, const BodyNode *node)
{
    GTree *members = g_tree_new(compare_names);
    for (size_t i = 0; i < node->count; i++)
        g_tree_insert(members, &node->members[i]->name,
                      arena_copy(arena, &(Member){.index = i}, sizeof(Member)));
    return members;
}

static Member *member_named(const Element *element, Bytes name)
{
    return g_tree_lookup(element->members, &name);
}

static bool is_attribute(const BodyNode *member)
{
    return bytes_has_prefix(member->name, "@");
}

static bool is_child(const BodyNode *member)
{
    return !is_attribute(member) && !bytes_is(member->name, XML_TEXT_NAME);
}

static bool text_of_member(const Element *element, const Member *member, Bytes *text)
{
    Rewriter *base = element->writer->base;
    size_t outer = base->place->len;
    rewriter_enter(base, element->node, member->index);
    const BodyNode *node = element->node->members[member->index];
    if (!xml_text_of(element->writer, node, text) ||
        (is_attribute(node) &&
         !xml_check_name(element->writer, bytes_slice(node->name, 1, node->name.len))))
        return false;
    g_string_truncate(base->place, outer);
    return true;
}

/* `old` is empty for a new one. */
static bool write_attribute(const Element *element, Member *member, XmlAttribute old)
{
    Bytes value;
    if (member->written++ > 0)
        return true;
    if (!text_of_member(element, member, &value))
        return false;
    if (old.source.len > 0 && bytes_equal(value, old.value)) {
        put(element, old.source);
        return true;
    }
    GString *out = element->writer->base->out;
    Bytes name = element->node->members[member->index]->name;
    char quote = old.source.len > 0 ? (char)end_of(old.source)[-1] : '"';
    if (old.source.len > 0)
        put(element, between(old.source.data, memchr(old.source.data, quote, old.source.len)));
    else
        g_string_append_printf(out, " %.*s=", BYTES_FORMAT(bytes_slice(name, 1, name.len)));
    g_string_append_c(out, quote);
    xml_put_escaped(element->writer, value, quote);
    g_string_append_c(out, quote);
    return true;
}

/* Its consumer would ignore the text that it has been given. */
static bool is_no_longer_nil(const Element *element, XmlAttribute attribute)
{
    return bytes_has_suffix(attribute.name, ":nil") && element->model->text.len == 0;
}

static bool write_attributes(const Element *element)
{
    const BodyNode *node = element->node;
    for (size_t i = 0; i < element->model->attribute_count; i++) {
        XmlAttribute old = element->model->attributes[i];
        const char *name =
            arena_printf(element->writer->base->arena, "@%.*s", BYTES_FORMAT(old.name));
        Member *member = member_named(element, bytes_of_string(name));
        if (member && !write_attribute(element, member, old))
            return false;
        if (!member && (body_node_is_object(node) ? xml_declares_namespace(old.name)
                                                  : !is_no_longer_nil(element, old)))
            put(element, old.source);
    }
    for (size_t i = 0; i < node->count; i++)
        if (is_attribute(node->members[i]) &&
            !write_attribute(element, member_named(element, node->members[i]->name),
                             (XmlAttribute){0}))
            return false;
    return true;
}

/* The white space before a child, unless it is a part of its parent's text. */
static Bytes indent_of(const XmlElement *child)
{
    const XmlElement *parent = child ? child->parent : NULL;
    if (!parent || parent->text.len > 0)
        return BYTES("");
    const uint8_t *start = child->source.data;
    while (start > parent->content.data && xml_space_length(bytes_of(start - 1, 1)) > 0)
        start--;
    return between(start, child->source.data);
}

static bool write_element(const Element *parent, const BodyNode *node, Bytes name,
                          const XmlElement *neighbour);

/* A patch that was written for a letter with one would drop all the others. */
static bool replaces_several(const BodyNode *node)
{
    return node->replaced && body_node_is_array(node->replaced) && node->replaced->count > 1;
}

/* Writes a member's values in the place of `neighbour`, up to one that belongs further on. */
static bool write_children(const Element *element, Member *member, const XmlElement *neighbour)
{
    Rewriter *base = element->writer->base;
    size_t outer = base->place->len;
    const BodyNode *node = element->node->members[member->index];
    bool is_list = body_node_is_array(node);
    for (; member->written < (is_list ? node->count : 1); member->written++) {
        const BodyNode *value = is_list ? node->members[member->written] : node;
        const XmlElement *place = place_of(value);
        if (neighbour && neighbour->next_namesake && place && place->parent == element->model &&
            place->source.data > neighbour->source.data)
            break;
        rewriter_enter(base, element->node, member->index);
        if (is_list)
            rewriter_enter(base, node, member->written);
        if (!is_list && replaces_several(node))
            return rewriter_refuse(base, "is several elements, so it needs an index or a list");
        put(element, indent_of(neighbour));
        if (!write_element(element, value, node->name, neighbour))
            return false;
        g_string_truncate(base->place, outer);
    }
    return true;
}

/* Children of new names come after the last of the old. */
static bool write_all_children(const Element *element)
{
    const XmlElement *last = NULL;
    Bytes rest = element->model->content;
    for (const XmlElement *old = element->model->first_child; old; old = old->next) {
        put(element, between(rest.data, old->source.data - indent_of(old).len));
        rest = between(end_of(old->source), end_of(rest));
        Member *member = member_named(element, xml_local_name(old->name));
        if (member && !write_children(element, member, old))
            return false;
        last = old;
    }
    for (size_t i = 0; i < element->node->count; i++) {
        const BodyNode *node = element->node->members[i];
        if (is_child(node) && !write_children(element, member_named(element, node->name), last))
            return false;
    }
    if (last)
        put(element, rest);
    return true;
}

static bool write_content(const Element *element)
{
    const XmlElement *model = element->model;
    bool is_object = body_node_is_object(element->node);
    const Member *member = member_named(element, BYTES(XML_TEXT_NAME));
    Bytes text = BYTES("");
    if (is_object ? member && !text_of_member(element, member, &text)
                  : !xml_text_of(element->writer, element->node, &text))
        return false;
    bool has_same_text = bytes_equal(text, model->text);
    if (!model->first_child && has_same_text)
        put(element, model->content);
    else if (!model->first_child || !is_object)
        xml_put_text(element->writer, text, model->first_child ? BYTES("") : model->content);
    else if (!has_same_text)
        return rewriter_refuse(element->writer->base,
                               "has elements, and a patch cannot change the text between them");
    return !is_object || write_all_children(element);
}

/* The end of the start tag, after its last attribute. */
static Bytes tag_end_of(const XmlElement *model)
{
    if (model == &no_model)
        return BYTES("/>");
    size_t count = model->attribute_count;
    return between(end_of(count > 0 ? model->attributes[count - 1].source : model->name),
                   model->content.data);
}

static bool write_after_attributes(const Element *element)
{
    GString *out = element->writer->base->out;
    const XmlElement *model = element->model;
    Bytes tag_end = tag_end_of(model);
    bool was_empty = bytes_has_suffix(tag_end, "/>");
    put(element, was_empty ? BYTES(">") : tag_end);
    size_t start = out->len;
    if (!write_content(element))
        return false;
    if (was_empty && out->len == start)
        wire_put(g_string_truncate(out, start - 1), tag_end);
    else if (!was_empty && bytes_equal(element->name, model->name))
        put(element, between(end_of(model->content), end_of(model->source)));
    else
        g_string_append_printf(out, "</%.*s>", BYTES_FORMAT(element->name));
    return true;
}

/* With the prefix of `like`, unless it has one. */
static Bytes full_name(Arena *arena, Bytes name, Bytes like)
{
    if (xml_local_name(name).len < name.len)
        return name;
    Bytes prefix = bytes_slice(like, 0, like.len - xml_local_name(like).len);
    return bytes_of_string(
        arena_printf(arena, "%.*s%.*s", BYTES_FORMAT(prefix), BYTES_FORMAT(name)));
}

/* A new element is put in its neighbour's namespace. */
static void put_declarations(const Element *element, const XmlElement *neighbour)
{
    for (size_t i = 0; neighbour && i < neighbour->attribute_count; i++)
        if (xml_declares_namespace(neighbour->attributes[i].name))
            put(element, neighbour->attributes[i].source);
}

static bool write_element(const Element *parent, const BodyNode *node, Bytes name,
                          const XmlElement *neighbour)
{
    const XmlWriter *writer = parent->writer;
    Arena *arena = writer->base->arena;
    const XmlElement *model = model_of(node);
    if (model == source_of(node) && !node->is_changed &&
        bytes_equal(name, xml_local_name(model->name))) {
        wire_put(writer->base->out, model->source);
        return true;
    }
    if (body_node_is_array(node))
        return rewriter_refuse(writer->base, "is a list in a list, which XML cannot hold");
    if (!xml_check_name(writer, name))
        return false;
    g_autoptr(GTree) members = index_members(arena, node);
    Bytes like = model != &no_model ? model->name : neighbour ? neighbour->name : parent->name;
    Element element = {writer, node, model, members, full_name(arena, name, like)};
    put(&element, BYTES("<"));
    put(&element, element.name);
    if (model == &no_model)
        put_declarations(&element, neighbour);
    return write_attributes(&element) && write_after_attributes(&element);
}

static bool write_document(Rewriter *base, const BodyNode *root)
{
    const BodyNode *only = body_node_is_object(root) && root->count == 1 ? root->members[0] : NULL;
    if (!only || !is_child(only) || (body_node_is_array(only) && only->count != 1))
        return rewriter_refuse(base, "must have exactly one element at its top");
    const XmlElement *document = (root->replaced ? root->replaced : root)->source.type;
    XmlEncoding encoding = xml_encoding(base->arena, base->input);
    XmlWriter writer = {base, encoding.wants_ascii};
    g_autoptr(GTree) members = index_members(base->arena, root);
    if (!write_all_children(&(Element){&writer, root, document, members, document->name}))
        return false;

    Bytes text = bytes_of(base->out->str, base->out->len);
    if (!xml_has_sound_namespaces(text) && xml_has_sound_namespaces(document->source))
        return rewriter_refuse(base, "would have a name that XML does not allow, or a prefix that "
                                     "is not declared there");
    if (!encoding.charset)
        return true;
    if (!xml_convert(base->arena, text, NULL, encoding.charset, &text))
        return rewriter_refuse(base, "is in a character set that cannot hold the patch");
    wire_put(g_string_truncate(base->out, 0), text);
    return true;
}

bool xml_write(const BodyInput *input, const BodyNode *root, GString *out, Error *err)
{
    return rewrite_body(input, root, write_document, out, err);
}
