/* support/manual.c: reading a page of the manual, and finding its examples. */
#include "support/manual.h"

#include "support/test.h"

char *manual_page(Arena *arena, const char *name)
{
    g_autofree char *text = NULL;
    assert_true(
        g_file_get_contents(arena_printf(arena, TESTS_DIR "/../docs/%s", name), &text, NULL, NULL));
    return arena_strdup(arena, text);
}

const char **manual_find(Arena *arena, const char *text, const char *pattern)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_MULTILINE, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    const char **found = NULL;
    size_t count = 0;
    for (g_regex_match(regex, text, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *group = g_match_info_fetch(match, 1);
        ARENA_APPEND(arena, found, count, arena_strdup(arena, group));
    }
    assert_true(count > 0);
    ARENA_APPEND(arena, found, count, NULL);
    return found;
}

const char **manual_blocks(Arena *arena, const char *page, const char *language)
{
    return manual_find(arena, page, arena_printf(arena, "(?s)^```%s\n(.*?)\n```$", language));
}
