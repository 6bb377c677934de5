/* broker/dialects/envelope.h: the message inside a framework's error message. Pure. */
#pragma once
#include "broker/dialects/pick.h"

/* By the dialect's `unwrap`. It is a shallow copy of the letter's own message where that says
 * nothing, or names a body that the letter lacks. */
Message *envelope_open(const Picker *picker);
/* Gives the message the members of a JSON object as its headers, nested as tables and arrays. */
void envelope_set_headers(Arena *arena, Message *message, JsonValue object, bool is_dotnet);
