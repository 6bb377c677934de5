/* json/value.h: reading inside JSON that json_scan found valid. */
#pragma once
#include "json/scan.h"

/* One member of an object or an array. */
typedef struct {
    JsonValue name; /* With its quotes; empty in an array. */
    JsonValue value;
} JsonMember;

typedef enum {
    JSON_TYPE_ANY,
    JSON_TYPE_STRING,
    JSON_TYPE_NUMBER,
    JSON_TYPE_BOOLEAN,
    JSON_TYPE_OBJECT,
    JSON_TYPE_ARRAY,
    JSON_TYPE_NULL,
} JsonType;

JsonType json_type_of(JsonValue value);
/* Such as "string". */
const char *json_type_name(JsonType type);

bool json_has_members(JsonValue value);
/* Moves `member`, which starts as {0}, to the next one. False after the last, leaving it alone. */
bool json_next_member(JsonValue container, JsonMember *member);
/* The string that opens at `quote`, somewhere inside `within`. */
JsonValue json_string_at(JsonValue within, const uint8_t *quote);

/* A string unescaped, with a lone surrogate as its three bytes; any other value as it is spelt. */
Bytes json_text(Arena *arena, JsonValue value);
/* Whether a string, unescaped, is `text`. */
bool json_string_is(JsonValue string, Bytes text);
/* Undoes each JSON escape in any text, which need not be JSON, in place. False if it has none. */
bool json_unescape_all(GString *text);
