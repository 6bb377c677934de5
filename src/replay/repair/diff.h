/* replay/repair/diff.h: what a repair changes in a message, for a person to check. */
#pragma once
#include "config/config.h"
#include "letter/letter.h"

/* Lines of UTF-8 that begin with "- " or "+ ", bounded in number and length. Headers come first,
 * and JSON is compared as it is indented. */
TextList message_diff(Arena *arena, const Decoders *decoders, const Letter *letter,
                      const Message *before, const Message *after);
