/* fuzz/masks_fuzz.c: a mask, a line feed, a failure's text, a line feed, and a body. */
#include "access/masks/letter.h"
#include "access/masks/secrets.h"
#include "fuzz/input.h"
#include "letter/header.h"

enum {
    STEPS_MAX = 4,
    DISTINCT_BYTES = 7 /* Longer than any word of MASKED. */
};

static bool is_distinct(Bytes value)
{
    for (size_t i = 0; i < value.len; i++)
        if (!g_ascii_isalnum(value.data[i]))
            return false;
    return value.len >= DISTINCT_BYTES;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(Arena) arena = arena_new();
    Bytes rest = bytes_of(data, size);
    MaskConfig mask;
    Error err;
    if (!field_parse(arena, input_take_text(arena, &rest), NULL, &mask.field, &err) ||
        mask.field.pointer.count > STEPS_MAX)
        return 0;
    Letter *letter = letter_new(arena);
    letter->failure->text = input_take_line(&rest);
    letter->message = PROTO_NEW(arena, message);
    message_set_body(letter->message, rest);
    header_add(arena, letter->message, header_new_text(arena, BYTES("h"), rest));

    const Letter *masked = letter_masked(arena, &(Config){.masks = {&mask, 1}}, letter);
    g_auto(BodyView) before = {.letter = letter};
    g_auto(BodyView) after = {.letter = masked};
    g_assert(masked->masking == MASKING__MASKING_BODY_WITHHELD ||
             !body_view_decode(&before)->format || !body_view_decode(&after)->problem);
    Bytes value;
    if (field_find(arena, &mask.field, &before, &value) != TRUTH_YES || !is_distinct(value))
        return 0;
    g_assert(!bytes_contain(masked->failure->text, value));
    g_assert(field_find(arena, &mask.field, &after, &value) != TRUTH_YES ||
             bytes_is(value, MASKED));
    return 0;
}
