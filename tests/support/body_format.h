/* support/body_format.h: a body's format, tested byte by byte. In all JSON here, ' stands for ". */
#pragma once
#include "letter/body/format.h"

/* A patch's operations, to be joined with commas. */
#define SET(path, value) "{'op':'add','path':'" path "','value':" value "}"
#define REPLACE(path, value) "{'op':'replace','path':'" path "','value':" value "}"
#define REMOVE(path) "{'op':'remove','path':'" path "'}"
#define MOVE(verb, from, path) "{'op':'" verb "','from':'" from "','path':'" path "'}"

char *with_double_quotes(Arena *arena, const char *text);
/* Spaces between the bytes are ignored. */
Bytes from_hex(Arena *arena, const char *hex);

/* The JSON, or the error. `root` may be NULL. */
char *format_read(Arena *arena, const BodyFormat *format, BodyInput input, BodyNode **root);
/* `expected` is the patched body in hex, or the error. */
void assert_patched(Arena *arena, const BodyFormat *format, BodyInput input, const char *operations,
                    const char *expected);
