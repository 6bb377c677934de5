/* The labelled failures in failures/, most of them recorded from real runtimes. */
#include "letter/cause/cause.h"
#include "letter/cause/scan.h"
#include "support/test.h"

#include <jansson.h>

#define FOLDER TESTS_DIR "/letter/cause/failures"

typedef struct {
    const char *bug;
    bool splits;
    const Cause *cause;
} Labelled;

static const char *text_of(Arena *arena, const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return arena_strdup(arena, text ? text : "");
}

static Labelled read_line(Arena *arena, Bytes line)
{
    json_t *row = json_loadb((const char *)line.data, line.len, 0, NULL);
    assert_non_null(row);
    const json_t *failure = json_object_get(row, "failure");
    Letter *letter = letter_new(arena);
    letter->origin->queue = text_of(arena, row, "queue");
    letter->failure->type = bytes_of_string(text_of(arena, failure, "type"));
    letter->failure->text = bytes_of_string(text_of(arena, failure, "text"));
    letter->failure->stack_trace = bytes_of_string(text_of(arena, failure, "stackTrace"));
    Labelled labelled = {text_of(arena, row, "bug"), json_is_true(json_object_get(row, "splits")),
                         cause_of(arena, letter)};
    json_decref(row);
    return labelled;
}

static bool is_mistake(const Labelled *a, const Labelled *b)
{
    if (!g_str_equal(a->cause->origin->queue, b->cause->origin->queue))
        return false;
    bool is_one_cause = g_str_equal(a->cause->id, b->cause->id);
    return g_str_equal(a->bug, b->bug) ? !is_one_cause && !a->splits : is_one_cause;
}

static int count_mistakes(Arena *arena, const char *name, size_t *total)
{
    g_autofree char *content = NULL;
    assert_true(g_file_get_contents(arena_printf(arena, FOLDER "/%s", name), &content, NULL, NULL));
    Labelled *seen = NULL;
    size_t count = 0;
    int mistakes = 0;
    for (Bytes rest = bytes_of_string(content); rest.len > 0; ++*total) {
        Labelled next = read_line(arena, scan_line(&rest));
        assert_false(scan_has_any(bytes_of_string(next.cause->title), SCAN_LIST("Ann", "Bo Ek")));
        for (const Labelled *other = seen; other && other < seen + count; other++) {
            if (is_mistake(other, &next)) {
                print_error("%s, %s:\n  %s: %s: %s\n  %s: %s: %s\n", name,
                            next.cause->origin->queue, other->bug, other->cause->title,
                            other->cause->pattern, next.bug, next.cause->title,
                            next.cause->pattern);
                mistakes++;
            }
        }
        ARENA_APPEND(arena, seen, count, next);
    }
    return mistakes;
}

static void each_bug_is_one_cause_of_its_own(void **state)
{
    g_autoptr(GDir) folder = g_dir_open(FOLDER, 0, NULL);
    size_t total = 0;
    int mistakes = 0;
    for (const char *name; (name = g_dir_read_name(folder));)
        if (g_str_has_suffix(name, ".jsonl"))
            mistakes += count_mistakes(*state, name, &total);
    assert_true(total > 800);
    assert_int_equal(mistakes, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {ARENA_TEST(each_bug_is_one_cause_of_its_own)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
