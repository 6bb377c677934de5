/* access/masks/paths.c: following a mask's pointer, a step at a time. */
#include "access/masks/paths.h"

JsonPointer mask_rest(JsonPointer pointer)
{
    return (JsonPointer){pointer.steps + 1, pointer.count - 1};
}

bool mask_names_equal(Bytes a, Bytes b)
{
    for (size_t i = 0; a.len == b.len && i < a.len; i++)
        if (g_ascii_tolower((char)a.data[i]) != g_ascii_tolower((char)b.data[i]))
            return false;
    return a.len == b.len;
}

bool mask_enter(JsonPointer pointer, const Bytes *name, size_t place, JsonPointer *inside)
{
    *inside = pointer;
    if (pointer.count == 0)
        return true;
    Bytes step = pointer.steps[0];
    size_t index = place;
    if (!name && !bytes_is(step, "*") && !bytes_is(step, "-") && !json_step_index(step, &index))
        return true;
    *inside = mask_rest(pointer);
    return name ? bytes_is(step, "*") || mask_names_equal(step, *name) : index == place;
}

bool mask_may_skip(JsonPointer pointer)
{
    return pointer.count > 0 &&
           (bytes_is(pointer.steps[0], "*") || bytes_is(pointer.steps[0], "0"));
}

MaskReach mask_reach(const Field *mask, const Field *field)
{
    bool has_same_name =
        mask->kind == FIELD_BODY ||
        (mask->kind == FIELD_HEADER
             ? mask_names_equal(mask->header, field->header)
             : mask_names_equal(bytes_of_string(mask->name), bytes_of_string(field->name)));
    if (mask->kind != field->kind || !has_same_name)
        return MASK_MISSES_FIELD;
    JsonPointer left = mask->pointer;
    for (size_t i = 0; i < field->pointer.count; i++) {
        const Bytes *step = &field->pointer.steps[i];
        size_t place = 0;
        if (left.count == 0)
            return MASK_HOLDS_FIELD;
        const Bytes *name = json_step_index(*step, &place) ? NULL : step;
        if (!mask_enter(left, name, place, &left))
            return MASK_MISSES_FIELD;
    }
    return left.count == 0 ? MASK_IS_FIELD : MASK_MISSES_FIELD;
}
