/* broker/dialects/edit.h: removing and resetting headers, and values inside tables and JSON. Pure.
 * Both replace the message's list and leave the old headers alone, as header_remove does. */
#pragma once
#include "config/dialects.h"

void headers_strip(Arena *arena, Message *message, HeaderPaths paths);
/* A value keeps its type. One that is missing, or is no counter, stays so. */
void headers_reset(Arena *arena, Message *message, HeaderPaths paths);
