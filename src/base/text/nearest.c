/* base/text/nearest.c: edit distance, in which swapping two neighbours is one edit. */
#include "base/text/nearest.h"

#include <stdbool.h>
#include <string.h>

enum {
    WORD_MAX = 64
};

static bool same_letter(char a, char b)
{
    return g_ascii_tolower(a) == g_ascii_tolower(b);
}

static size_t distance(const char *a, size_t a_size, const char *b, size_t b_size)
{
    size_t edits[WORD_MAX + 1][WORD_MAX + 1];
    for (size_t i = 0; i <= a_size; i++) {
        for (size_t j = 0; j <= b_size; j++) {
            if (i == 0 || j == 0) {
                edits[i][j] = i + j;
                continue;
            }
            size_t best = MIN(edits[i - 1][j], edits[i][j - 1]) + 1;
            best = MIN(best, edits[i - 1][j - 1] + !same_letter(a[i - 1], b[j - 1]));
            if (i > 1 && j > 1 && same_letter(a[i - 1], b[j - 2]) &&
                same_letter(a[i - 2], b[j - 1]))
                best = MIN(best, edits[i - 2][j - 2] + 1);
            edits[i][j] = best;
        }
    }
    return edits[a_size][b_size];
}

const char *nearest_name(const char *word, const char *const *names)
{
    size_t size = strlen(word);
    size_t too_far = MAX(size / 3, 1) + 1;
    const char *nearest = NULL;
    for (; size <= WORD_MAX && *names; names++) {
        size_t name_size = MIN(strlen(*names), WORD_MAX);
        size_t shared = MIN(size, name_size);
        size_t edits = distance(word, size, *names, name_size);
        /* An abbreviation, or a name with a suffix, is as far as a name may be. */
        if (!nearest && shared >= 4 && g_ascii_strncasecmp(word, *names, shared) == 0)
            edits = MIN(edits, too_far - 1);
        if (edits < too_far) {
            too_far = edits;
            nearest = *names;
        }
    }
    return nearest;
}

char *nearest_advice(Arena *arena, const char *word, const char *const *names)
{
    const char *nearest = nearest_name(word, names);
    if (nearest)
        return arena_printf(arena, "did you mean \"%s\"?", nearest);
    g_autoptr(GString) advice = g_string_new(names[0] ? "use " : "there are none");
    for (size_t i = 0; names[i]; i++)
        g_string_append_printf(advice, "%s%s",
                               i == 0         ? ""
                               : names[i + 1] ? ", "
                                              : " or ",
                               names[i]);
    return arena_strdup(arena, advice->str);
}
