/* letter/body/tree_test.c: a patch does to a tree what it does to JSON, and marks what it touched.
 */
#include "letter/body/writer.h"
#include "support/test.h"
#include "json/compare.h"
#include "json/encode.h"

static bool write_value(Arena *arena, BodyWriter *out, JsonValue value)
{
    bool is_object = value.data[0] == '{';
    bool is_written = !json_has_members(value) ? body_put_json(out, value)
                      : is_object              ? body_open_object(out)
                                               : body_open_array(out);
    for (JsonMember member = {0}; json_has_members(value) && json_next_member(value, &member);)
        is_written &= (!is_object || body_put_name(out, json_text(arena, member.name))) &&
                      write_value(arena, out, member.value);
    if (json_has_members(value))
        is_written &= is_object ? body_close_object(out) : body_close_array(out);
    body_note_source(out, (BodySource){.bytes = value});
    return is_written;
}

static BodyNode *tree_of(Arena *arena, Bytes json)
{
    Error err;
    g_autoptr(GString) text = g_string_new(NULL);
    BodyWriter writer = {text, BODY_BYTES_DECODED_MAX, arena, &err, .builds_tree = true};
    assert_ok(write_value(arena, &writer, json));
    return writer.last;
}

/* As a format would: it copies the source of whatever is not marked. */
static void append_node(GString *out, const BodyNode *node)
{
    bool is_container = body_node_is_object(node) || body_node_is_array(node);
    Bytes start = node->is_new || node->is_changed ? node->json : node->source.bytes;
    g_string_append_len(out, (const char *)start.data, (gssize)start.len);
    if (!is_container || (!node->is_new && !node->is_changed))
        return;
    for (size_t i = 0; i < node->count; i++) {
        g_string_append(out, i > 0 ? "," : "");
        if (body_node_is_object(node)) {
            json_append_string(out, node->members[i]->name);
            g_string_append_c(out, ':');
        }
        append_node(out, node->members[i]);
    }
    g_string_append_c(out, body_node_is_object(node) ? '}' : ']');
}

static JsonPatch *patch_of(Arena *arena, const char *operations)
{
    JsonPatch *patch = NULL;
    Error err;
    Bytes text = bytes_of_string(arena_printf(arena, "[%s]", operations));
    assert_ok(json_patch_parse(arena, bytes_copy(arena, text), &patch, &err));
    return patch;
}

#define PICK(random, items) (items)[g_rand_int_range((random), 0, G_N_ELEMENTS(items))]

static const char *random_operation(Arena *arena, GRand *random)
{
    static const char *const verbs[] = {"add", "remove", "replace", "move", "copy"};
    static const char *const paths[] = {"/a",   "/b",   "/c",   "/d",  "/a/0",
                                        "/a/1", "/a/-", "/b/x", "/b/y"};
    static const char *const values[] = {"1", "[]", "[5,{\"x\":6}]", "{\"x\":[7]}"};
    const char *path = PICK(random, paths);
    const char *from = PICK(random, paths);
    return arena_printf(arena, "{\"op\":\"%s\",\"path\":\"%s\",\"from\":\"%s\",\"value\":%s}",
                        PICK(random, verbs), path, g_str_has_prefix(path, from) ? path : from,
                        PICK(random, values));
}

static void random_patches_give_what_they_give_on_json(void **state)
{
    Arena *arena = *state;
    Bytes body = BYTES("{\"a\":[1,[2],{\"x\":3}],\"b\":{\"x\":null},\"c\":\"text\"}");
    size_t changed = 0;
    for (uint32_t seed = 0; seed < 3000; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        const char *operations = random_operation(arena, random);
        for (uint32_t more = seed % 3; more > 0; more--)
            operations = arena_printf(arena, "%s,%s", operations, random_operation(arena, random));
        const JsonPatch *patch = patch_of(arena, operations);
        PatchResult expected = json_patch_apply(arena, patch, body);
        if (expected.outcome != PATCH_CHANGED)
            continue;
        changed++;
        g_autoptr(GString) text = g_string_new(NULL);
        append_node(text, body_tree_patch(arena, tree_of(arena, body), patch, 100));
        assert_row(seed, json_same(bytes_of(text->str, text->len), expected.body), true);
    }
    assert_true(changed > 800);
}

static void a_value_knows_what_stood_in_its_place(void **state)
{
    const JsonPatch *patch = patch_of(*state, "{\"op\":\"replace\",\"path\":\"/a\",\"value\":0},"
                                              "{\"op\":\"add\",\"path\":\"/a\",\"value\":[8]},"
                                              "{\"op\":\"move\",\"from\":\"/b\",\"path\":\"/c\"}");
    BodyNode *root = tree_of(*state, BYTES("{\"a\":[1],\"b\":2,\"c\":3,\"d\":{}}"));

    root = body_tree_patch(*state, root, patch, 100);

    assert_bytes(body_node_member(root, BYTES("a"))->members[0]->replaced->json, BYTES("1"));
    const BodyNode *moved = body_node_member(root, BYTES("c"));
    assert_true(moved->is_moved && bytes_is(moved->source.bytes, "2"));
    assert_bytes(moved->replaced->json, BYTES("3"));
    assert_true(root->is_changed && !body_node_member(root, BYTES("d"))->is_changed);
}

static void copies_that_double_are_stopped(void **state)
{
    g_autoptr(GString) operations = g_string_new("{\"op\":\"add\",\"path\":\"/-\",\"value\":0}");
    for (int i = 0; i < 60; i++)
        g_string_append(operations, ",{\"op\":\"copy\",\"from\":\"\",\"path\":\"/-\"}");
    assert_null(body_tree_patch(*state, tree_of(*state, BYTES("[]")),
                                patch_of(*state, operations->str), 1000));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(random_patches_give_what_they_give_on_json),
        ARENA_TEST(a_value_knows_what_stood_in_its_place),
        ARENA_TEST(copies_that_double_are_stopped),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
