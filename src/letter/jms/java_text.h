/* letter/jms/java_text.h: Java's modified UTF-8, in which NUL takes two bytes and a
 * character past U+FFFF is two surrogates of three bytes each. */
#pragma once
#include "base/wire.h"

/* A copy in UTF-8. A lone surrogate keeps its three bytes, and so does whatever is malformed. */
Bytes java_text_decode(Arena *arena, Bytes modified);
/* The reverse, for a text that `java_text_is_valid`. */
void java_text_append(GString *out, Bytes text);
/* Whether a Java String can hold it: UTF-8, in which lone surrogates are allowed. */
bool java_text_is_valid(Bytes text);
/* Whether it is valid, and short enough for `java_text_put`. A broker drops a connection that sends
 * any other. */
bool java_text_fits(Bytes text);
/* After its length in two bytes, as Java's writeUTF does. */
void java_text_put(GString *out, Bytes text);
