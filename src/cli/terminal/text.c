/* cli/terminal/text.c: measuring and cutting text, and writing numbers and times for people. */
#include "cli/terminal/text.h"

#include <inttypes.h>
#include <string.h>

static size_t character_width(const char *at)
{
    gunichar character = g_utf8_get_char(at);
    return g_unichar_iszerowidth(character) ? 0 : g_unichar_iswide(character) ? 2 : 1;
}

size_t text_width(const char *line)
{
    size_t width = 0;
    for (const char *at = line; *at != '\0'; at = g_utf8_next_char(at))
        width += character_width(at);
    return width;
}

const char *text_fit(Arena *arena, const char *line, size_t width)
{
    if (text_width(line) <= width)
        return line;
    const char *end = line;
    for (size_t used = 0; *end != '\0' && used + character_width(end) < width;
         end = g_utf8_next_char(end))
        used += character_width(end);
    return arena_printf(arena, "%.*s…", (int)(end - line), line);
}

char *text_count(Arena *arena, uint64_t count)
{
    if (count < 1000)
        return arena_printf(arena, "%" PRIu64, count);
    return arena_printf(arena, "%s,%03" PRIu64, text_count(arena, count / 1000), count % 1000);
}

char *text_plural(Arena *arena, uint64_t count, const char *noun)
{
    return arena_printf(arena, "%s %s%s", text_count(arena, count), noun, count == 1 ? "" : "s");
}

const char *text_time(Arena *arena, const Timestamp *time)
{
    return time && timestamp_is_valid(time) ? time_format(arena, timestamp_to_us(time)) : "";
}

const char *text_age(Arena *arena, const Timestamp *time, int64_t now_us)
{
    if (!time || !timestamp_is_valid(time))
        return "";
    int64_t age_us = (now_us - timestamp_to_us(time)) / SECOND_US * SECOND_US;
    if (age_us == 0)
        return "just now";
    return age_us > 0 ? arena_printf(arena, "%s ago", duration_format(arena, age_us))
                      : arena_printf(arena, "in %s", duration_format(arena, -age_us));
}

char *text_join_present(Arena *arena, const char *parts[][2], size_t count)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t i = 0; i < count; i++)
        if (*parts[i][1] != '\0')
            g_string_append_printf(text, "%s%s%s", text->len ? "; " : "", parts[i][0], parts[i][1]);
    return arena_strdup(arena, text->str);
}
