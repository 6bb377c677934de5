/* broker/dialects/dotnet.h: a header's value as .NET writes it in JSON, wrapped together with its
 * type: {"Type": 6, "Value": 3} from EasyNetQ 8, or {"$type": ..., "$value": ...} from Json.NET. */
#pragma once
#include "letter/header.h"

typedef struct {
    JsonValue json;
    Header__ValueCase type; /* Unset where the JSON itself tells it. */
    bool is_base64;
} TypedJson;

/* A value that is not wrapped comes back as it is. */
TypedJson dotnet_unwrap(JsonValue json);
/* For a value without members. One that does not fit its type is taken as plain JSON. */
Header *dotnet_header(Arena *arena, Bytes name, TypedJson value);
