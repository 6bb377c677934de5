/* fuzz/body_oracle.h: what must hold of every body's format. */
#pragma once
#include "letter/body/format.h"

/* Each %NN becomes a byte. Text with any other % stays as it is. */
Bytes input_unescape(Arena *arena, Bytes text);

/* If the body is read, its fields are JSON and it is written back as it was. A patch that spells
 * out each value again changes none, and whatever `patch` writes can be read. */
void check_body(Arena *arena, const BodyFormat *format, BodyInput input, Bytes patch);
