/* letter/body/patch.h: a JSON Patch on a body of any format. */
#pragma once
#include "letter/body/view.h"

/* A changed body has the format, framing, character set and compression that it had. */
PatchResult body_patch(Arena *arena, const JsonPatch *patch, BodyView *view);
