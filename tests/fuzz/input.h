/* fuzz/input.h: most inputs are one line, and then a message as JSON. */
#pragma once
#include "api/methods.h"
#include "letter/letter.h"

/* Takes the first line off `input`, without its line feed. */
Bytes input_take_line(Bytes *input);
/* The same as a C string, which ends at any NUL. */
char *input_take_text(Arena *arena, Bytes *input);
/* The same as the name of a method. NULL when it names none. */
const Method *input_take_method(Bytes *input);
/* What is not JSON is taken for a wire format. */
bool input_is_json(Bytes input);

/* A letter as dlo would hold it, or NULL when the JSON is none that it would take. */
Letter *input_letter(Arena *arena, Bytes json);

/* For LLVMFuzzerCustomMutator. Mostly changes one field of the message, so that the input stays
 * valid and reaches the code behind the parser. With `may_pack`, it sometimes turns the JSON into
 * protobuf. `type` may be NULL. */
size_t input_mutate(const ProtobufCMessageDescriptor *type, bool may_pack, Bytes input, size_t room,
                    unsigned seed);
