/* fuzz/input.c: taking an input apart. */
#include "fuzz/input.h"

#include "letter/header.h"
#include "protobuf/json.h"

#include <string.h>

Bytes input_take_line(Bytes *input)
{
    const uint8_t *end = input->len > 0 ? memchr(input->data, '\n', input->len) : NULL;
    Bytes line = bytes_slice(*input, 0, end ? (size_t)(end - input->data) : input->len);
    *input = bytes_slice(*input, line.len + 1, input->len);
    return line;
}

char *input_take_text(Arena *arena, Bytes *input)
{
    Bytes line = input_take_line(input);
    return arena_copy(arena, line.data, line.len);
}

const Method *input_take_method(Bytes *input)
{
    Bytes name = input_take_line(input);
    for (const Method *method = api_methods; method->name; method++)
        if (bytes_is(name, method->name))
            return method;
    return NULL;
}

bool input_is_json(Bytes input)
{
    return bytes_has_prefix(input, "{");
}

Letter *input_letter(Arena *arena, Bytes json)
{
    Letter *letter = NULL;
    Error ignored;
    if (!proto_json_parse(arena, &letter__descriptor, json, &letter, &ignored) ||
        (letter->message && !headers_check(letter->message, &ignored)))
        return NULL;
    letter_restore_exact_texts(letter);
    letter->origin = letter->origin ? letter->origin : PROTO_NEW(arena, origin);
    letter->failure = letter->failure ? letter->failure : PROTO_NEW(arena, failure);
    return letter;
}
