/* json/encode.h: text and binary data as JSON strings, written without a tree. */
#pragma once
#include "base/bytes.h"

/* Bytes that are not UTF-8 become U+FFFD. No control character is left for a terminal to obey. */
void json_append_string(GString *out, Bytes text);
/* The same without the quotes. */
void json_append_escaped(GString *out, Bytes text);
/* How many of its first bytes are printable ASCII that needs no escape. */
size_t json_plain_length(Bytes text);
/* As a string, in the standard alphabet with padding. */
void json_append_base64(GString *out, Bytes data);

/* Either alphabet, padded or not, and nothing else. */
bool base64_decode(Arena *arena, Bytes text, Bytes *data);
