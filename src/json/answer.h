/* json/answer.h: members of an HTTP API's JSON objects. Pure.
 * Which members an object has depends on the version, so any may be absent or of another type. */
#pragma once
#include "json/value.h"

typedef struct {
    JsonValue *items;
    size_t count;
} JsonList;

/* Appends the items of an array. False for any other value. */
bool answer_add_items(Arena *arena, JsonValue array, JsonList *list);
/* Empty when it is absent, or `object` is none. */
JsonValue answer_member(JsonValue object, const char *name);
/* NULL unless the value is a string. */
const char *answer_text(Arena *arena, JsonValue value);
bool answer_is_text(JsonValue value, const char *text);
/* `fallback` unless the value is a whole number. */
int64_t answer_number(JsonValue value, int64_t fallback);
