/* letter/query/fold.h: text without its case, for the words and phrases of a query. */
#pragma once
#include "base/bytes.h"

/* Unicode case folding, in which the Turkish dotted and dotless I are both i. NUL and bytes that
 * are not UTF-8 stay as they are. A NUL follows the result. */
Bytes query_fold(Arena *arena, Bytes text);
