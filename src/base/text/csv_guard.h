/* base/text/csv_guard.h: the apostrophes that keep a spreadsheet from taking text for a formula. */
#pragma once
#include "base/bytes.h"

/* `text` is UTF-8. The result still needs its CSV quotes. */
Bytes csv_guard(Arena *arena, Bytes text);
/* The text that a guarded cell was made from. */
Bytes csv_unguard(Arena *arena, Bytes cell);
