/* letter/field.c: parsing a field, and reading its value. */
#include "letter/field.h"

#include "base/number.h"
#include "base/text/nearest.h"
#include "letter/header.h"
#include "letter/quotes.h"

#include <string.h>

enum {
    KEY_PREFIX = FIELD_BODY + 1
};

const char *const field_prefixes[] = {[FIELD_HEADER] = "header.",
                                      [FIELD_LABEL] = "label.",
                                      [FIELD_BODY] = "body.",
                                      [KEY_PREFIX] = "key.",
                                      NULL};

/* What follows the prefix, or NULL when the text starts otherwise. */
static const char *after_prefix(const char *text, size_t prefix)
{
    size_t size = strlen(field_prefixes[prefix]);
    return g_ascii_strncasecmp(text, field_prefixes[prefix], size) == 0 ? text + size : NULL;
}

size_t field_prefix_size(const char *text)
{
    for (size_t i = 0; field_prefixes[i]; i++)
        if (after_prefix(text, i))
            return strlen(field_prefixes[i]);
    return 0;
}

/* header."a b" is header.a b, so that what works in a query works in a flag too. */
static bool unquote(Arena *arena, const char **text, Error *err)
{
    const char *dot = strchr(*text, '.');
    if (!dot || !quote_opens(dot + 1))
        return true;
    const char *rest = dot + 1;
    g_autoptr(GString) plain = g_string_new_len(*text, rest - *text);
    if (!quote_read(&rest, plain, err))
        return false;
    *text = arena_copy(arena, plain->str, plain->len + 1);
    return (!*rest && g_utf8_validate_len(plain->str, plain->len, NULL)) ||
           error_set(err, ERROR_INVALID, "a name in quotes must be UTF-8, with nothing after it");
}

static bool parse_header(Arena *arena, Field *field, Error *err)
{
    const char *dot = strstr(field->name, "./");
    field->header =
        dot ? bytes_of(field->name, (size_t)(dot - field->name)) : bytes_of_string(field->name);
    return !dot || json_pointer_parse(arena, bytes_of_string(dot + 1), &field->pointer, err);
}

static bool parse_place(Arena *arena, const char *text, const BusinessKeys *keys, Field *out,
                        Error *err)
{
    for (FieldKind kind = 0; kind <= FIELD_BODY; kind++) {
        const char *name = after_prefix(text, kind);
        if (!name || *name == '\0')
            continue;
        Field field = {.text = arena_printf(arena, "%s%s", field_prefixes[kind], name),
                       .kind = kind,
                       .decoders = keys ? keys->decoders : NULL};
        field.name = field.text + (name - text);
        if (kind == FIELD_BODY &&
            !json_pointer_parse(arena, bytes_of_string(field.name), &field.pointer, err))
            return false;
        if (kind == FIELD_HEADER && !parse_header(arena, &field, err))
            return false;
        *out = field;
        return true;
    }
    return error_set(err, ERROR_INVALID, "write header.NAME, label.NAME or body./json/pointer");
}

/* For a text with no prefix: the field that it was probably meant to be, or NULL. */
static const char *nearest_field(Arena *arena, const char *text, const BusinessKeys *keys)
{
    if (business_key_find(keys, text))
        return arena_printf(arena, "%s%s", field_prefixes[KEY_PREFIX], text);
    const char *dot = strchr(text, '.');
    const char *prefix =
        dot ? nearest_name(arena_copy(arena, text, (size_t)(dot + 1 - text)), field_prefixes)
            : NULL;
    return prefix ? arena_printf(arena, "%s%s", prefix, dot + 1) : NULL;
}

bool field_parse_unquoted(Arena *arena, const char *text, const BusinessKeys *keys, Field *out,
                          Error *err)
{
    const char *nearest = field_prefix_size(text) > 0 ? NULL : nearest_field(arena, text, keys);
    if (nearest)
        return error_set(err, ERROR_INVALID, "unknown field; did you mean \"%.200s\"?", nearest);
    const char *name = after_prefix(text, KEY_PREFIX);
    if (!name)
        return parse_place(arena, text, keys, out, err);
    const BusinessKey *key = business_key_find(keys, name);
    if (key) {
        *out = key->field;
        out->key = key;
        return true;
    }
    if (!keys || keys->count == 0)
        return error_set(err, ERROR_INVALID, "unknown key; the config has no `keys`");
    const char **names = ARENA_NEW(arena, const char *, keys->count + 1);
    for (size_t i = 0; i < keys->count; i++)
        names[i] = keys->items[i].name;
    return error_set(err, ERROR_INVALID, "unknown key; %s", nearest_advice(arena, name, names));
}

bool field_parse(Arena *arena, const char *text, const BusinessKeys *keys, Field *out, Error *err)
{
    return unquote(arena, &text, err) && field_parse_unquoted(arena, text, keys, out, err);
}

bool field_parse_definition(Arena *arena, const char *text, const BusinessKeys *keys, Field *out,
                            Error *err)
{
    return unquote(arena, &text, err) && parse_place(arena, text, keys, out, err);
}

bool field_parse_besides(Arena *arena, const char *text, const char *const *words,
                         const BusinessKeys *keys, Field *out, Error *err)
{
    if (field_prefix_size(text) > 0 || nearest_field(arena, text, keys))
        return field_parse(arena, text, keys, out, err);
    const char *nearest = nearest_name(text, words);
    if (nearest)
        return error_set(err, ERROR_INVALID, "unknown field; did you mean \"%s\"?", nearest);
    g_autofree char *listed = g_strjoinv(", ", (char **)words);
    return error_set(err, ERROR_INVALID,
                     "write %s, key.NAME, header.NAME, label.NAME or body./json/pointer", listed);
}

const char *field_spelling(Arena *arena, const Field *field)
{
    if (g_regex_match_simple("^[\\w./-]+\\z", field->name, G_REGEX_RAW, 0))
        return field->text;
    return arena_printf(arena, "%s%s", field_prefixes[field->kind],
                        quote_write(arena, bytes_of_string(field->name)));
}

const Header *field_find_header(Arena *arena, const Field *field, const Message *message)
{
    /* A header's own name may hold "./". */
    const Header *whole = header_last(message, field->name);
    for (size_t i = message && !whole && field->pointer.count > 0 ? message->n_headers : 0;
         i-- > 0;)
        if (message->headers[i]->depth == 0 &&
            bytes_equal(message->headers[i]->name, field->header))
            return header_inside(arena, message, i, field->pointer);
    return whole;
}

const Header **field_find_headers(Arena *arena, const Field *field, const Message *message,
                                  size_t *count)
{
    const Header **found = NULL;
    *count = 0;
    const Header *inner =
        field->pointer.count > 0 ? field_find_header(arena, field, message) : NULL;
    if (inner)
        ARENA_APPEND(arena, found, *count, inner);
    bool named = false;
    bool is_array = false;
    for (size_t i = 0; message && !inner && i < message->n_headers; i++) {
        const Header *header = message->headers[i];
        if (header->depth == 0) {
            named = bytes_is(header->name, field->name);
            is_array = header->value_case == HEADER__VALUE_CONTAINER &&
                       header->container == CONTAINER__CONTAINER_ARRAY;
        }
        if (named && header->depth == (is_array ? 1 : 0))
            ARENA_APPEND(arena, found, *count, header);
    }
    return found;
}

typedef struct {
    Bytes text;
    bool is_number; /* By its type. */
} Value;

static bool read_header(Arena *arena, const Header *header, Value *value)
{
    if (!header || header->value_case == HEADER__VALUE__NOT_SET ||
        header->value_case == HEADER__VALUE_CONTAINER)
        return false;
    *value = (Value){header_to_text(arena, header), header_is_number(header)};
    return true;
}

static Truth read_body(Arena *arena, JsonPointer pointer, BodyView *view, Value *value)
{
    JsonValue found;
    Truth truth = body_view_find(view, pointer, &found);
    if (truth != TRUTH_YES)
        return truth;
    /* The value may outlive the view. */
    if (view->content || view->fields)
        found = bytes_copy(arena, found);
    *value = (Value){json_text(arena, found), *found.data == '-' || g_ascii_isdigit(*found.data)};
    return truth_of(!bytes_is(found, "null"));
}

static Truth read_value(Arena *arena, const Field *field, BodyView *view, Value *value)
{
    const Letter *letter = view->letter;
    if (field->kind == FIELD_HEADER)
        return truth_of(
            read_header(arena, field_find_header(arena, field, letter->message), value));
    if (field->kind == FIELD_BODY)
        return read_body(arena, field->pointer, view, value);
    const char *label = letter_label(letter, field->name);
    if (label)
        *value = (Value){.text = bytes_of_string(label)};
    return truth_of(label != NULL);
}

Truth field_find(Arena *arena, const Field *field, BodyView *view, Bytes *value)
{
    Value found;
    Truth truth = read_value(arena, field, view, &found);
    if (truth == TRUTH_YES)
        *value = found.text;
    return truth;
}

Truth field_find_canonical(Arena *arena, const Field *field, BodyView *view, Bytes *value)
{
    Value found;
    ExactNumber number;
    Truth truth = read_value(arena, field, view, &found);
    if (truth != TRUTH_YES)
        return truth;
    bool respell = found.is_number && number_parse(found.text, &number) && !number.extreme;
    *value = respell ? bytes_of_string(number_format(arena, &number)) : found.text;
    return truth;
}

bool field_read(Arena *arena, const Field *field, const Letter *letter, Bytes *value)
{
    g_auto(BodyView) view = {.decoders = field->decoders, .letter = letter};
    return field_find(arena, field, &view, value) == TRUTH_YES;
}

const BusinessKey *business_key_find(const BusinessKeys *keys, const char *name)
{
    for (size_t i = 0; keys && i < keys->count; i++)
        if (strcmp(keys->items[i].name, name) == 0)
            return &keys->items[i];
    return NULL;
}
