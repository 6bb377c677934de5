/* json/encode.h: JSON's strings and numbers, read and written without a tree. jansson would
 * refuse the largest 64-bit integers and take many times the input's size in memory. */
#pragma once
#include "base/bytes.h"

/* Bytes that are not UTF-8 become U+FFFD. No control character is left for a terminal to obey. */
void json_token_append_string(GString *out, Bytes text);
/* As a string, in the standard alphabet with padding. */
void json_token_append_base64(GString *out, Bytes data);

typedef struct {
    Bytes json;
    size_t at;
} JsonCursor;

/* Skips white space. The next byte, or -1 at the end. */
int json_token_peek(JsonCursor *cursor);
/* Moves past `literal`, such as "{" or "null", if it comes next. */
bool json_token_take(JsonCursor *cursor, const char *literal);
/* The string that comes next, unescaped and valid UTF-8. It points into the input, or into `arena`
 * when it had escapes. */
bool json_token_string(JsonCursor *cursor, Arena *arena, Bytes *text);
/* The digits of the number that comes next. */
bool json_token_number(JsonCursor *cursor, Bytes *digits);

/* Either alphabet, padded or not, and nothing else. */
bool base64_decode(Arena *arena, Bytes text, Bytes *data);
