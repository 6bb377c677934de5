/* fuzz/json_fuzz.c: a JSON patch on the first line, then a body. The scanner must accept what
 * jansson does, and the patch must give what RFC 6902 gives on jansson's trees. */
#include "fuzz/input.h"
#include "fuzz/oracle.h"
#include "replay/repair/diff.h"
#include "json/compare.h"
#include "json/indent.h"
#include "json/patch.h"

#include <jansson.h>
#include <string.h>

#define BOM "\xef\xbb\xbf"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

static json_t *load(Bytes text, size_t flags, json_error_t *problem)
{
    text = bytes_slice(text, bytes_has_prefix(text, BOM) ? strlen(BOM) : 0, text.len);
    return json_loadb(text.len ? (const char *)text.data : "", text.len,
                      flags | JSON_DECODE_ANY | JSON_DECODE_INT_AS_REAL | JSON_ALLOW_NUL, problem);
}

/* RFC 8259 allows these, and jansson cannot hold them. */
static bool is_beyond_jansson(const json_error_t *problem)
{
    return json_error_code(problem) == json_error_numeric_overflow ||
           json_error_code(problem) == json_error_null_byte_in_key ||
           g_str_has_prefix(problem->text, "invalid Unicode");
}

static bool is_too_deep(const char *reason)
{
    return strstr(reason, "256") != NULL && strstr(reason, "level") != NULL;
}

static void check_scan(Arena *arena, Bytes text)
{
    json_error_t problem;
    g_autoptr(json_t) tree = load(text, 0, &problem);
    JsonValue root;
    Error err;
    if (!json_scan_or_explain(text, &root, &err)) {
        check_error(&err);
        /* jansson overlooks a NUL after a number or a literal. */
        g_assert(!tree || is_too_deep(err.message) || bytes_contain(text, BYTES("\0")));
        return;
    }
    g_assert(tree || is_beyond_jansson(&problem));
    if (json_is_string(tree))
        g_assert(bytes_equal(json_text(arena, root),
                             bytes_of(json_string_value(tree), json_string_length(tree))));

    Bytes indented;
    if (!json_indent(arena, text, &indented))
        return;
    g_autoptr(json_t) laid_out = load(indented, 0, NULL);
    g_assert(json_scan(indented, &root) && (!tree || json_equal(tree, laid_out)));
}

/* A place in a tree. The root is the one member, "", of a holder. */
typedef struct {
    json_t *parent;
    const char *step;
} Place;

/* Past every array's end when the step is no index. */
static size_t index_of(Place place)
{
    guint64 index = 0;
    if (g_str_equal(place.step, "-"))
        return json_array_size(place.parent);
    bool is_index = (place.step[0] != '0' || place.step[1] == '\0') &&
                    g_ascii_string_to_unsigned(place.step, 10, 0, INT32_MAX, &index, NULL);
    return is_index ? index : SIZE_MAX;
}

static json_t *value_at(Place place)
{
    return json_is_array(place.parent) ? json_array_get(place.parent, index_of(place))
                                       : json_object_get(place.parent, place.step);
}

static Place place_of(Arena *arena, json_t *holder, const json_t *pointer)
{
    Place place = {holder, ""};
    g_auto(GStrv) steps = g_strsplit(json_string_value(pointer), "/", -1);
    for (size_t i = 1; steps[0] && steps[i]; i++) {
        g_autoptr(GString) step = g_string_new(steps[i]);
        g_string_replace(step, "~1", "/", 0);
        g_string_replace(step, "~0", "~", 0);
        place = (Place){value_at(place), arena_strdup(arena, step->str)};
    }
    return place;
}

static bool add_at(Place place, const json_t *value)
{
    json_t *copy = json_deep_copy(value);
    return json_is_array(place.parent)
               ? json_array_insert_new(place.parent, index_of(place), copy) == 0
               : json_object_set_new(place.parent, place.step, copy) == 0;
}

static bool remove_at(Place place)
{
    return json_is_array(place.parent) ? json_array_remove(place.parent, index_of(place)) == 0
                                       : json_object_del(place.parent, place.step) == 0;
}

static bool apply_to_tree(Arena *arena, json_t *holder, const json_t *operation)
{
    const char *verb = json_string_value(json_object_get(operation, "op"));
    g_autoptr(json_t) value = json_incref(json_object_get(operation, "value"));
    if (g_str_equal(verb, "move") || g_str_equal(verb, "copy")) {
        Place from = place_of(arena, holder, json_object_get(operation, "from"));
        json_decref(value);
        value = json_incref(value_at(from));
        if (!value || (g_str_equal(verb, "move") && !remove_at(from)))
            return false;
    }
    Place place = place_of(arena, holder, json_object_get(operation, "path"));
    if (g_str_equal(verb, "test"))
        return json_equal(value_at(place), value);
    if (g_str_equal(verb, "remove"))
        return remove_at(place);
    return (!g_str_equal(verb, "replace") || remove_at(place)) && add_at(place, value);
}

/* dlo compares numbers exactly, and jansson as doubles. */
static bool has_long_number(Bytes text)
{
    size_t digits = 0;
    for (size_t i = 0; i < text.len && digits <= 15; i++) {
        if (g_ascii_isdigit(text.data[i]))
            digits++;
        else if (digits > 0 && g_ascii_tolower((char)text.data[i]) == 'e')
            digits = 13;
        else if (text.data[i] != '.' && text.data[i] != '-' && text.data[i] != '+')
            digits = 0;
    }
    return digits > 15;
}

static void check_against_tree(Arena *arena, Bytes patch, Bytes body, PatchResult result)
{
    g_autoptr(json_t) operations = load(patch, JSON_REJECT_DUPLICATES, NULL);
    g_autoptr(json_t) tree = load(body, JSON_REJECT_DUPLICATES, NULL);
    if (!operations || !tree || bytes_contain(patch, BYTES("\\u0000")) ||
        is_too_deep(result.reason) || strstr(result.reason, "16 MiB") ||
        (result.outcome == PATCH_TEST_FAILED && (has_long_number(patch) || has_long_number(body))))
        return;
    g_autoptr(json_t) holder = json_pack("{sO}", "", tree);
    bool applies = true;
    for (size_t i = 0; applies && i < json_array_size(operations); i++)
        applies = apply_to_tree(arena, holder, json_array_get(operations, i));
    g_assert(applies == (result.outcome <= PATCH_UNCHANGED));
    g_autoptr(json_t) patched = load(result.body, JSON_REJECT_DUPLICATES, NULL);
    g_assert(!applies || json_equal(patched, json_object_get(holder, "")));
}

static void check_diff(Arena *arena, Bytes old_body, Bytes new_body)
{
    Message before = MESSAGE__INIT;
    Message after = MESSAGE__INIT;
    message_set_body(&before, old_body);
    message_set_body(&after, new_body);
    TextList lines = message_diff(arena, NULL, letter_new(arena), &before, &after);
    for (size_t i = 0; i < lines.count; i++)
        check_text(lines.items[i]);
}

static void check_patch(Arena *arena, Bytes text, Bytes body)
{
    JsonPatch *patch = NULL;
    JsonValue root;
    Error err;
    if (!json_patch_parse(arena, text, &patch, &err)) {
        check_error(&err);
        return;
    }
    PatchResult result = json_patch_apply(arena, patch, body);
    check_text(result.reason);
    g_assert((result.outcome == PATCH_CHANGED) != bytes_equal(result.body, body));
    g_assert((result.outcome == PATCH_NOT_JSON) != json_scan(result.body, &root));
    if (result.outcome != PATCH_NOT_JSON)
        check_against_tree(arena, text, body, result);
    if (result.outcome == PATCH_CHANGED)
        check_diff(arena, body, result.body);
}

static void check_one_pass(Arena *arena, Bytes body)
{
    static const char *const pointers[] = {
        "", "/a", "/0", "/a/b", "/a/1", "/1/a", "/items/0/price"};
    for (size_t i = 0; i < G_N_ELEMENTS(pointers); i++) {
        JsonPointer pointer;
        JsonValue expected;
        JsonValue found;
        Error err;
        g_assert(json_pointer_parse(arena, bytes_of_string(pointers[i]), &pointer, &err));
        bool exists = json_scan(body, &expected) && json_pointer_find(pointer, expected, &expected);
        g_assert((json_pointer_scan(pointer, body, &found) && found.len > 0) == exists);
        g_assert(!exists || (found.data == expected.data && found.len == expected.len));
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(Arena) arena = arena_new();
    Bytes body = bytes_of(data, size);
    Bytes patch = input_take_line(&body);
    check_scan(arena, body);
    check_one_pass(arena, body);
    check_patch(arena, patch, body);
    return 0;
}
