/* cli/terminal/text.h: text, numbers and times as a terminal shows them. */
#pragma once
#include "base/clock.h"
#include "base/text/safe_text.h"

/* The columns that one safe line takes: two for a Chinese character, none for an accent. */
size_t text_width(const char *line);
/* The line, or as much of it as fits before an ellipsis. */
const char *text_fit(Arena *arena, const char *line, size_t width);

/* "400,000" */
char *text_count(Arena *arena, uint64_t count);
/* "1 letter", "400,000 letters" */
char *text_plural(Arena *arena, uint64_t count, const char *noun);
/* RFC 3339; "" for NULL. */
const char *text_time(Arena *arena, const Timestamp *time);
/* "3m20s ago" or "in 2h"; "" for NULL. */
const char *text_age(Arena *arena, const Timestamp *time, int64_t now_us);
/* Each {prefix, value} whose value is not empty, with semicolons between them. */
char *text_join_present(Arena *arena, const char *parts[][2], size_t count);
