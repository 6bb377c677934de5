/* letter/body/tree.c: the operations of a JSON Patch, on a tree. json/patch.c has checked them. */
#include "letter/body/tree.h"

#include <string.h>

typedef struct {
    Arena *arena;
    BodyNode top; /* An array that holds the root, so that every value has a parent. */
    size_t values_left;
} Editor;

typedef struct {
    BodyNode *parent;
    size_t index; /* Its count, for a member that it does not have yet. */
    Bytes name;
} Place;

static size_t index_of_name(const BodyNode *object, Bytes name)
{
    for (size_t i = object->count; i-- > 0;)
        if (bytes_equal(object->members[i]->name, name))
            return i;
    return object->count;
}

BodyNode *body_node_member(const BodyNode *object, Bytes name)
{
    size_t index = index_of_name(object, name);
    return index < object->count ? object->members[index] : NULL;
}

void body_place_append(GString *place, Bytes name)
{
    g_string_append_c(place, '/');
    for (size_t i = 0; i < name.len; i++)
        if (name.data[i] == '~' || name.data[i] == '/')
            g_string_append(place, name.data[i] == '~' ? "~0" : "~1");
        else
            g_string_append_c(place, (char)name.data[i]);
}

static Place find_place(Editor *editor, JsonPointer path, bool changes)
{
    Place place = {&editor->top, 0, BYTES("")};
    for (size_t i = 0; i < path.count; i++) {
        g_assert(place.index < place.parent->count);
        BodyNode *parent = place.parent->members[place.index];
        parent->is_changed |= changes;
        place = (Place){parent, parent->count, BYTES("")};
        if (body_node_is_object(parent))
            place = (Place){parent, index_of_name(parent, path.steps[i]), path.steps[i]};
        else if (!json_step_index(path.steps[i], &place.index))
            place.index = parent->count;
    }
    return place;
}

static BodyNode *node_new(Editor *editor, BodyNode node)
{
    editor->values_left -= editor->values_left > 0;
    return arena_copy(editor->arena, &node, sizeof node);
}

static BodyNode *node_of_json(Editor *editor, JsonValue json)
{
    bool has_members = json_has_members(json);
    BodyNode *node = node_new(
        editor, (BodyNode){.json = has_members ? bytes_slice(json, 0, 1) : json, .is_new = true});
    for (JsonMember item = {0};
         has_members && editor->values_left > 0 && json_next_member(json, &item);) {
        BodyNode *member = node_of_json(editor, item.value);
        member->name = item.name.len > 0 ? json_text(editor->arena, item.name) : BYTES("");
        ARENA_APPEND(editor->arena, node->members, node->count, member);
    }
    return node;
}

BodyNode *body_tree_of_json(Arena *arena, JsonValue json, size_t *values_left)
{
    Editor editor = {arena, .values_left = *values_left};
    BodyNode *root = node_of_json(&editor, json);
    *values_left = editor.values_left;
    return root;
}

static BodyNode *node_copy(Editor *editor, const BodyNode *original)
{
    BodyNode *node = node_new(editor, *original);
    node->count = 0;
    for (size_t i = 0; i < original->count && editor->values_left > 0; i++) {
        BodyNode *member = node_copy(editor, original->members[i]);
        ARENA_APPEND(editor->arena, node->members, node->count, member);
    }
    return node;
}

/* A value that a patch repeats in another spelling keeps its place's type, member by member. */
static void inherit_place(BodyNode *node, const BodyNode *old)
{
    node->replaced = old && (old->is_new || old->is_moved) ? old->replaced : old;
    if (!node->is_new || !node->replaced || node->replaced->json.data[0] != node->json.data[0])
        return;
    for (size_t i = 0; i < node->count && i < node->replaced->count; i++) {
        const BodyNode *twin = node->replaced->members[i];
        if (bytes_equal(twin->name, node->members[i]->name))
            inherit_place(node->members[i], twin);
    }
}

static void put(Editor *editor, JsonPointer path, BodyNode *node, bool inserts)
{
    Place place = find_place(editor, path, true);
    BodyNode *parent = place.parent;
    bool replaces =
        place.index < parent->count && (!inserts || body_node_is_object(parent) || path.count == 0);
    node->name = place.name;
    inherit_place(node, replaces ? parent->members[place.index] : NULL);
    if (!replaces) {
        ARENA_APPEND(editor->arena, parent->members, parent->count, NULL);
        memmove(parent->members + place.index + 1, parent->members + place.index,
                (parent->count - 1 - place.index) * sizeof(BodyNode *));
    }
    parent->members[place.index] = node;
}

static BodyNode *take(Editor *editor, JsonPointer path, bool removes)
{
    Place place = find_place(editor, path, removes);
    BodyNode *parent = place.parent;
    g_assert(place.index < parent->count);
    BodyNode *node = parent->members[place.index];
    if (!removes)
        return node_copy(editor, node);
    parent->count--;
    memmove(parent->members + place.index, parent->members + place.index + 1,
            (parent->count - place.index) * sizeof(BodyNode *));
    return node;
}

static void run(Editor *editor, const PatchOperation *operation)
{
    PatchVerb verb = operation->verb;
    if (verb == PATCH_ADD || verb == PATCH_REPLACE) {
        put(editor, operation->path, node_of_json(editor, operation->value), verb == PATCH_ADD);
    } else if (verb == PATCH_REMOVE) {
        take(editor, operation->path, true);
    } else if (verb != PATCH_TEST && !patch_moves_nothing(operation)) {
        BodyNode *node = take(editor, operation->from, verb == PATCH_MOVE);
        node->is_moved = !node->is_new;
        put(editor, operation->path, node, true);
    }
}

BodyNode *body_tree_patch(Arena *arena, BodyNode *root, const JsonPatch *patch, size_t values_max)
{
    Editor editor = {arena, {.json = BYTES("["), .members = &root, .count = 1}, values_max};
    for (size_t i = 0; i < patch->count && editor.values_left > 0; i++)
        run(&editor, &patch->operations[i]);
    return editor.values_left > 0 ? root : NULL;
}
