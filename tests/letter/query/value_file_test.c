/* letter/query/value_file_test.c: lists of values, as people and programs save them. */
#include "letter/query/value_file.h"

#include "base/text/csv_guard.h"
#include "support/test.h"

#include <inttypes.h>
#include <string.h>

/* "1:a|2:b", or the error. */
static const char *read_as(Arena *arena, Bytes content)
{
    ValueFile file;
    Error err;
    if (!value_file_parse(arena, content, &file, &err))
        return arena_strdup(arena, err.message);
    const char *all = "";
    for (size_t i = 0; i < file.count; i++)
        all = arena_printf(arena, "%s%s%" PRIu32 ":%s", all, i ? "|" : "", file.values[i].line,
                           file.values[i].text);
    return all;
}

static void each_way_to_save_a_list_reads_alike_or_names_its_cause(void **state)
{
    const struct {
        Bytes content;
        const char *start;
    } rows[] = {
        {BYTES("a\r\n\r\n\"b,\"\"c\"\"\"\rd e\x1a"), "1:a|3:b,\"c\"|4:d e"},
        {BYTES("\xef\xbb\xbfsep=;\r\n=\"007\";;\n'-5,\"\"\n,,\n"), "2:007|3:-5"},
        {BYTES("\xc2\xa0"
               "7\xe2\x80\x8b\n\xef\xbb\xbf"
               "8\t"),
         "1:7|2:8"},
        {BYTES("\xfe\xff\0a\0\n\0b"), "1:a|2:b"},
        {BYTES("12e45\n1e+5x"), "1:12e45|2:1e+5x"},
        {BYTES("a\n,b"), "line 2: it has several columns"},
        {BYTES("\"a\" b"), "line 1: it has several columns"},
        {BYTES("a\tb"), "line 1: it has several columns"},
        {BYTES("a\n\"b\nc\""), "line 2: a quote is not closed"},
        {BYTES("1,23E+17;"), "line 1: a spreadsheet has rounded"},
        {BYTES("\"1E+17\""), "line 1: a spreadsheet has rounded"},
        {BYTES("a\nM\xfcller"), "line 2: it is not UTF-8"},
        {BYTES("a\0\n\0"), "it has NUL bytes"},
        {BYTES("\xff\xfe"
               "a\0b"),
         "it begins as UTF-16"},
        {BYTES("PK\x03\x04"), "it is a workbook"},
        {BYTES(""), "it has no values"},
        {BYTES("\xff\xfe"), "it has no values"},
        {bytes_of_string(arena_printf(*state, "%04097d", 1)), "line 1: the value is longer"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        const char *read = read_as(*state, rows[i].content);
        if (g_ascii_isdigit(*read) ? !g_str_equal(read, rows[i].start)
                                   : !g_str_has_prefix(read, rows[i].start))
            fail_msg("row %zu gives %s", i, read);
    }
}

static void a_title_is_the_fields_name_or_a_word_among_numbers(void **state)
{
    static const struct {
        const char *content;
        bool has_title;
    } rows[] = {
        {"Order_ID\nann", true}, {"body./orderId\nann", true}, {"Bestellung\nA-1\nA-2", true},
        {"ann\nbob", false},     {"A-0\nA-1", false},          {"ann", false},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        ValueFile file;
        Error err;
        assert_ok(value_file_parse(*state, bytes_of_string(rows[i].content), &file, &err));
        assert_row(i, value_file_has_title(&file, "body./orderId"), rows[i].has_title);
    }
}

#define PICK(random, ...)                                                                          \
    ((const char *[]){__VA_ARGS__})[g_rand_int_range(                                              \
        (random), 0, (int)G_N_ELEMENTS(((const char *[]){__VA_ARGS__})))]

static const char *random_value(Arena *arena, GRand *random)
{
    const char *value = PICK(random, "a", "7", "-", "=", "'", "\"", "é", "注");
    for (int left = g_rand_int_range(random, 0, 4); left > 0; left--)
        value = arena_printf(arena, "%s%s", value,
                             PICK(random, "b", "0", " x", ",", ";", "\"", "'", "@", "𝄞"));
    return value;
}

static void append_cell(Arena *arena, GRand *random, GString *file, const char *value)
{
    g_autoptr(GString) cell =
        g_string_new(bytes_to_text(arena, csv_guard(arena, bytes_of_string(value))));
    const char *quote = strpbrk(value, ",;\"") || g_rand_boolean(random) ? "\"" : "";
    g_string_replace(cell, "\"", "\"\"", 0);
    const char *before = PICK(random, "", " ");
    g_string_append_printf(file, "%s%s%s%s%s", before, quote, cell->str, quote,
                           PICK(random, "", " ", ",", ";;", "\t"));
}

static void random_lists_come_back_as_they_were(void **state)
{
    for (guint32 seed = 0; seed < 2000; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        const char *encoding = PICK(random, "UTF-8", "UTF-16LE", "UTF-16BE");
        const char *end = PICK(random, "\n", "\r\n", "\r");
        bool has_mark = !g_str_equal(encoding, "UTF-8") || g_rand_boolean(random);
        g_autoptr(GString) file = g_string_new(has_mark ? "\xef\xbb\xbf" : "");
        g_autoptr(GString) expected = g_string_new(NULL);
        for (int line = 1; line <= 6; line++) {
            if (line == 3 || g_rand_boolean(random)) {
                const char *value = random_value(*state, random);
                append_cell(*state, random, file, value);
                g_string_append_printf(expected, "%s%d:%s", expected->len ? "|" : "", line, value);
            }
            g_string_append(file, line < 6 || g_rand_boolean(random) ? end : "");
        }
        gsize size = 0;
        g_autofree char *saved = g_convert(file->str, -1, encoding, "UTF-8", NULL, &size, NULL);
        const char *read = read_as(*state, bytes_of(saved, size));
        if (!g_str_equal(read, expected->str))
            fail_msg("seed %u gives %s, not %s", seed, read, expected->str);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(each_way_to_save_a_list_reads_alike_or_names_its_cause),
        ARENA_TEST(a_title_is_the_fields_name_or_a_word_among_numbers),
        ARENA_TEST(random_lists_come_back_as_they_were),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
