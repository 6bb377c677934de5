/* Which texts share a pattern, and which do not. */
#include "letter/cause/pattern.h"
#include "letter/cause/scan.h"
#include "support/test.h"

static Bytes read_messages(Arena *arena)
{
    g_autofree char *content = NULL;
    assert_true(g_file_get_contents(TESTS_DIR "/letter/cause/messages.txt", &content, NULL, NULL));
    return bytes_of_string(arena_strdup(arena, content));
}

static void messages_group_by_their_bug(void **state)
{
    Pattern *bugs = NULL;
    size_t count = 0;
    int mistakes = 0;
    bool opens_bug = true;
    for (Bytes rest = read_messages(*state); rest.len > 0;) {
        Bytes line = scan_trim(scan_line(&rest));
        if (line.len == 0 || scan_starts(line, "#")) {
            opens_bug = true;
            continue;
        }
        Pattern pattern = pattern_of(*state, line);
        if (opens_bug)
            ARENA_APPEND(*state, bugs, count, pattern);
        opens_bug = false;
        for (size_t i = 0; i < count; i++) {
            bool is_own = i == count - 1;
            if (bytes_equal(bugs[i].key, pattern.key) != is_own) {
                print_error("%s\n  %s\n  %s\n", is_own ? "split" : "merged", bugs[i].text,
                            pattern.text);
                mistakes++;
            }
        }
    }
    assert_true(count >= 60);
    assert_int_equal(mistakes, 0);
}

static void placeholders_say_what_stood_there(void **state)
{
    Bytes text = BYTES(" order ORD-7 of ann@example.com\r\n  from 10.0.0.7:80 paid 12.50 EUR"
                       " at 2026-11-03T10:00:00Z by 4111 1111 1111 1111: HTTP 402 ");

    assert_string_equal(pattern_of(*state, text).text,
                        "order <id> of <email> from <address> paid <n> at <time> by <n>: HTTP 402");
}

static void a_record_shows_its_error_and_nothing_of_its_customer(void **state)
{
    Bytes text =
        BYTES("%{refusalReason: \"Expired Card\", name: \"DB_URL\", name: \"Ann Lee\", "
              "name: \"ann\", guest: \"Åsa O'Hara\", note: \"ring twice\", apiKey: \"Abc\"}");

    assert_string_equal(pattern_of(*state, text).text,
                        "%{refusalReason: \"Expired Card\", name: \"DB_URL\", name: \"<value>\", "
                        "name: \"<hidden>\", guest: \"<hidden>\", note: \"<hidden>\", "
                        "apiKey: \"<hidden>\"}");
}

/* The ids of stored causes rest on it. */
static void a_hidden_string_is_compared_as_it_stands(void **state)
{
    Bytes text = BYTES("{:outcome=>\"Do Not Honor\"}");

    assert_true(bytes_equal(pattern_of(*state, text).key, text));
}

static void bad_bytes_neither_end_the_text_nor_reach_the_pattern(void **state)
{
    assert_string_equal(pattern_of(*state, BYTES("boom\0tail \xed\xa0\x80 \x1b!\xe8\xae")).text,
                        "boom<value>tail <value>!<value>");
}

static void a_statement_is_read_like_other_text_up_to_its_values(void **state)
{
    Bytes text = BYTES("(SQL: select `\x80\xff`\n where id in (7, 81) and name = Ann Lee)");

    assert_string_equal(pattern_of(*state, text).text,
                        "(SQL: select `<value>` where id in (<n>) and name = <value>");
}

static void a_long_text_is_cut_between_characters(void **state)
{
    g_autoptr(GString) text = g_string_new("");
    for (int i = 0; i < 3000; i++)
        g_string_append(text, "订");

    Bytes shown = bytes_of_string(pattern_of(*state, bytes_of_string(text->str)).text);

    assert_true(bytes_are_utf8(shown));
    assert_true(bytes_has_suffix(shown, "订…"));
    assert_in_range(shown.len, 1000, 1010);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(messages_group_by_their_bug),
        ARENA_TEST(placeholders_say_what_stood_there),
        ARENA_TEST(a_record_shows_its_error_and_nothing_of_its_customer),
        ARENA_TEST(a_hidden_string_is_compared_as_it_stands),
        ARENA_TEST(bad_bytes_neither_end_the_text_nor_reach_the_pattern),
        ARENA_TEST(a_statement_is_read_like_other_text_up_to_its_values),
        ARENA_TEST(a_long_text_is_cut_between_characters),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
