/* access/masks/letter.h: a letter as the role support is shown it. docs/security.md has the rules.
 */
#pragma once
#include "config/config.h"

/* A copy. The letter needs its envelope, headers and body, and its timeline if that is wanted. */
Letter *letter_masked(Arena *arena, const Config *config, const Letter *letter);
/* A cause's texts come from its first letter, whose masked values are not known. This takes them
 * from another of its letters instead, or from none when that is NULL. */
void cause_take_texts(Arena *arena, const Config *config, const Letter *letter, Cause *cause);
