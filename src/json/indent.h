/* json/indent.h: a JSON body laid out for reading. */
#pragma once
#include "base/bytes.h"

/* Indents by two spaces, with no final newline, and changes nothing but white space: every digit,
 * escape and repeated name stays. False when `text` is not JSON, or is nested so deeply that the
 * layout would be many times its size. Strings may still hold DEL and C1 controls. */
bool json_indent(Arena *arena, Bytes text, Bytes *indented);
