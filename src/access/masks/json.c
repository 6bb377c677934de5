/* access/masks/json.c: finds the masked values, and copies the text around them. */
#include "access/masks/json.h"

#include "access/masks/paths.h"
#include "json/encode.h"

enum {
    /* JSON in a string in JSON. Each level doubles its backslashes. */
    NESTED_TEXTS_MAX = 4
};

/* Moves past the next string or number. False when there is none. */
static bool next_scalar(JsonScanner *scanner, JsonValue *scalar)
{
    for (int byte = 0; (byte = json_peek(scanner)) >= 0; scanner->at++)
        if (byte == '"' || byte == '-' || g_ascii_isdigit(byte))
            return byte == '"' ? json_take_string(scanner, scalar)
                               : json_take_number(scanner, scalar);
    return false;
}

static void note_text(Secrets *secrets, Bytes text, int depth);

static void note_scalars(Secrets *secrets, JsonValue json, int depth)
{
    JsonScanner scanner = json_scanner_of(json);
    for (JsonValue scalar; next_scalar(&scanner, &scalar);) {
        g_autoptr(Arena) scratch = arena_new();
        if (json_peek(&scanner) != ':')
            note_text(secrets, json_text(scratch, scalar), depth);
    }
}

/* An error quotes the token of "Bearer TOKEN" without its scheme. */
static void note_credentials(Secrets *secrets, Bytes text)
{
    static const char *const schemes[] = {"Bearer ", "Basic ", "Token ", "ApiKey "};
    for (size_t i = 0; i < G_N_ELEMENTS(schemes); i++) {
        Bytes scheme = bytes_of_string(schemes[i]);
        if (text.len > scheme.len && mask_names_equal(bytes_slice(text, 0, scheme.len), scheme))
            secrets_add(secrets, bytes_slice(text, scheme.len, text.len));
    }
}

static void note_text(Secrets *secrets, Bytes text, int depth)
{
    JsonValue inner;
    secrets_add(secrets, text);
    note_credentials(secrets, text);
    if (depth < NESTED_TEXTS_MAX && json_scan(text, &inner) && json_has_members(inner))
        note_scalars(secrets, inner, depth + 1);
}

void masked_value_note(Secrets *secrets, Bytes text)
{
    note_text(secrets, text, 0);
}

/* No pointer leads into a string, so one that may hold the rest of the way is masked whole. */
static bool may_hold_more(JsonValue value, JsonPointer pointer)
{
    return bytes_has_prefix(value, "\"{") || bytes_has_prefix(value, "\"[") ||
           bytes_has_prefix(value, "\"<") ||
           (bytes_has_prefix(value, "\"") && bytes_is(pointer.steps[0], "#text"));
}

static void find_masked(JsonValue value, JsonPointer pointer, GArray *found)
{
    if (pointer.count == 0 || may_hold_more(value, pointer)) {
        if (!bytes_is(value, "null"))
            g_array_append_val(found, value);
        return;
    }
    bool is_list = json_type_of(value) == JSON_TYPE_ARRAY;
    if (!is_list && mask_may_skip(pointer))
        find_masked(value, mask_rest(pointer), found);
    g_autoptr(Arena) scratch = arena_new();
    JsonMember member = {0};
    for (size_t place = 0; json_has_members(value) && json_next_member(value, &member); place++) {
        Bytes name = is_list ? BYTES("") : json_text(scratch, member.name);
        JsonPointer inside;
        if (mask_enter(pointer, is_list ? NULL : &name, place, &inside))
            find_masked(member.value, inside, found);
    }
}

/* A copy of `json` in the making, with some values replaced in the order of their places. */
typedef struct {
    JsonValue json;
    size_t copied;
    GString *text; /* NULL until one is replaced. */
} Rewrite;

static void replace_value(Rewrite *rewrite, JsonValue value, Bytes string)
{
    size_t start = (size_t)(value.data - rewrite->json.data);
    if (start < rewrite->copied) /* It lies in one that was replaced. */
        return;
    if (!rewrite->text)
        rewrite->text = g_string_sized_new(rewrite->json.len);
    g_string_append_len(rewrite->text, (const char *)rewrite->json.data + rewrite->copied,
                        (gssize)(start - rewrite->copied));
    json_append_string(rewrite->text, string);
    rewrite->copied = start + value.len;
}

static JsonValue finish(Rewrite *rewrite, Arena *arena)
{
    g_autoptr(GString) text = rewrite->text;
    if (!text)
        return rewrite->json;
    g_string_append_len(text, (const char *)rewrite->json.data + rewrite->copied,
                        (gssize)(rewrite->json.len - rewrite->copied));
    return bytes_copy(arena, bytes_of(text->str, text->len));
}

static int order_by_place(const void *left, const void *right)
{
    const JsonValue *a = left;
    const JsonValue *b = right;
    return (a->data > b->data) - (a->data < b->data);
}

JsonValue json_masked(Arena *arena, JsonValue json, JsonPointer pointer, Secrets *secrets)
{
    g_autoptr(GArray) found = g_array_new(false, false, sizeof(JsonValue));
    find_masked(json, pointer, found);
    g_array_sort(found, order_by_place);
    Rewrite rewrite = {.json = json};
    for (guint i = 0; i < found->len; i++) {
        note_scalars(secrets, g_array_index(found, JsonValue, i), 0);
        replace_value(&rewrite, g_array_index(found, JsonValue, i), BYTES(MASKED));
    }
    return finish(&rewrite, arena);
}

JsonValue json_without_secrets(Arena *arena, JsonValue json, Secrets *secrets)
{
    Rewrite rewrite = {.json = json};
    JsonScanner scanner = json_scanner_of(json);
    for (JsonValue scalar; next_scalar(&scanner, &scalar);) {
        g_autoptr(Arena) scratch = arena_new();
        Bytes text = json_text(scratch, scalar);
        Bytes hidden = secrets_hide(secrets, scratch, text);
        if (hidden.data != text.data)
            replace_value(&rewrite, scalar, hidden);
    }
    return finish(&rewrite, arena);
}
