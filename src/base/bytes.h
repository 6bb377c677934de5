/* base/bytes.h: borrowed bytes with a length: every payload, and any text from a sender. */
#pragma once
#include "base/arena.h"

#include <protobuf-c/protobuf-c.h>
#include <stdbool.h>

/* {len, data}, the type of the generated structs' fields. When empty, `data` may be NULL. */
typedef ProtobufCBinaryData Bytes;

#define BYTES(literal) ((Bytes){sizeof(literal) - 1, (uint8_t *)("" literal)})
/* The arguments for "%.*s". */
#define BYTES_FORMAT(bytes) (int)(bytes).len, (bytes).len ? (const char *)(bytes).data : ""

Bytes bytes_of(const void *data, size_t size);
Bytes bytes_of_string(const char *text);
Bytes bytes_copy(Arena *arena, Bytes bytes);
/* From `start` up to `end`, both clamped to the length. */
Bytes bytes_slice(Bytes bytes, size_t start, size_t end);

/* For qsort and bsearch, over C strings. */
int string_order(const void *a, const void *b);
int bytes_compare(Bytes a, Bytes b);
bool bytes_equal(Bytes a, Bytes b);
bool bytes_is(Bytes bytes, const char *text);
bool bytes_has_prefix(Bytes bytes, const char *prefix);
bool bytes_has_suffix(Bytes bytes, const char *suffix);
bool bytes_contain(Bytes bytes, Bytes part);
/* In the pattern, `*` stands for any bytes. */
bool bytes_match(Bytes bytes, const char *pattern);
bool bytes_match_bytes(Bytes bytes, Bytes pattern);

/* NUL counts as valid. */
bool bytes_are_utf8(Bytes bytes);
/* UTF-8 without the controls that no text has, and that protobuf and Avro are full of. */
bool bytes_are_text(Bytes bytes);
/* A C string of valid UTF-8, with U+FFFD for each NUL and each bad byte. */
char *bytes_to_text(Arena *arena, Bytes bytes);
char *bytes_to_hex(Arena *arena, Bytes bytes);
