/* protobuf/json.h: the proto3 JSON mapping, for Connect, the CLI and the archive's lines. */
#pragma once
#include "protobuf/proto.h"

typedef struct {
    /* Also writes scalars, lists and maps that are zero or empty; never what is unset. */
    bool zero_values;
    /* Writes a 64-bit integer as a number, unless a double could not hold it exactly. */
    bool numbers;
} ProtoJsonStyle;

/* The canonical form: Connect's. */
#define PROTO_JSON_CANONICAL ((ProtoJsonStyle){0})
#define PROTO_JSON_CLI ((ProtoJsonStyle){.zero_values = true, .numbers = true})

/* One line of valid UTF-8 with no control character in it, and no newline after it. */
void proto_json_append(GString *out, const void *message, ProtoJsonStyle style);
/* The same; a NUL follows it. */
Bytes proto_json_format(Arena *arena, const void *message, ProtoJsonStyle style);

/* Reads either style, with names in camelCase or snake_case, after an optional BOM. A mistake, an
 * unknown field included, is ERROR_INVALID and is named by its path. What it gives passes
 * proto_check, and nothing in it points into `json`. */
MUST_USE bool proto_json_parse(Arena *arena, const ProtobufCMessageDescriptor *type, Bytes json,
                               void *message_out, Error *err);
