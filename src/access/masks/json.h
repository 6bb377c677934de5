/* access/masks/json.h: masking valid JSON, which stays valid and keeps its layout. */
#pragma once
#include "access/masks/secrets.h"
#include "json/pointer.h"

/* Adds a masked value to the secrets, and if it is JSON in turn, each value inside it. */
void masked_value_note(Secrets *secrets, Bytes text);
/* Puts MASKED in place of each value that the pointer reaches, and notes those. */
JsonValue json_masked(Arena *arena, JsonValue json, JsonPointer pointer, Secrets *secrets);
/* Hides the secrets in its names, strings and numbers. */
JsonValue json_without_secrets(Arena *arena, JsonValue json, Secrets *secrets);
