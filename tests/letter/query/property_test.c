/* letter/query/property_test.c: comparisons, patterns and mentions on seeded random letters,
 * against whole-number arithmetic and GLib's regular expressions. */
#include "letter/header.h"
#include "letter/query/query.h"
#include "support/test.h"

#include <inttypes.h>
#include <string.h>

enum {
    ROUNDS = 5000
};

#define PICK(random, array) ((array)[g_rand_int(random) % G_N_ELEMENTS(array)])

static bool matches(Arena *arena, const char *text, const Letter *letter)
{
    BusinessKey key = {.name = "k"};
    Query *query = NULL;
    Error err;
    assert_ok(field_parse_definition(arena, "body./v", NULL, &key.field, &err));
    assert_ok(query_parse(arena, text, &(BusinessKeys){&key, 1, NULL}, 0, &query, &err));
    return query_matches(query, letter);
}

static Letter *letter_with_body(Arena *arena, const char *body)
{
    Letter *letter = letter_new(arena);
    letter->message = PROTO_NEW(arena, message);
    message_set_body(letter->message, bytes_of_string(body));
    return letter;
}

/* Every kind of field holds `text`, and must give the same answer for `value`. */
static void expect(Arena *arena, const char *text, const char *value, bool expected)
{
    static const char *const fields[] = {"body./v", "header.v", "label.v", "key.k"};
    Letter *letter = letter_with_body(arena, arena_printf(arena, "{\"v\":\"%s\"}", text));
    header_add(arena, letter->message, header_new_text(arena, BYTES("v"), bytes_of_string(text)));
    Letter__LabelsEntry *label = PROTO_NEW(arena, letter__labels_entry);
    label->key = "v";
    label->value = (char *)text;
    ARENA_APPEND(arena, letter->labels, letter->n_labels, label);
    for (size_t i = 0; i < G_N_ELEMENTS(fields); i++)
        if (matches(arena, arena_printf(arena, "%s:%s", fields[i], value), letter) != expected)
            fail_msg("%s:%s is wrong about %s", fields[i], value, text);
}

/* Near to one another, so that ties and neighbours are common; some are past a double's digits. */
static int64_t draw_thousandths(GRand *random)
{
    static const int64_t centres[] = {0, 1000, 19900, 500000, 730100200300400517};
    static const int64_t steps[] = {1, 100, 1000};
    int64_t size = PICK(random, centres) + PICK(random, steps) * g_rand_int_range(random, 0, 2);
    return g_rand_int_range(random, 0, 4) == 0 ? -size : size;
}

/* With spare zeros, the point anywhere, and the exponent that makes up for both. */
static char *spell(Arena *arena, GRand *random, int64_t thousandths)
{
    int zeros = g_rand_int_range(random, 0, 3);
    char *digits = arena_printf(arena, "%0*" PRId64 "%.*s", g_rand_int_range(random, 1, 6),
                                ABS(thousandths), zeros, "00");
    int whole = g_rand_int_range(random, 1, (int)strlen(digits) + 1);
    int exponent = (int)strlen(digits) - whole - zeros - 3;
    return arena_printf(arena, "%s%.*s%s%s%s", thousandths < 0 ? "-" : "", whole, digits,
                        digits[whole] ? "." : "", digits + whole,
                        exponent != 0 ? arena_printf(arena, "e%d", exponent) : "");
}

static void comparisons_agree_with_whole_numbers(void **state G_GNUC_UNUSED)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int round = 0; round < ROUNDS; round++) {
        g_autoptr(Arena) arena = arena_new();
        int64_t held = draw_thousandths(random);
        int64_t a = draw_thousandths(random);
        int64_t b = draw_thousandths(random);
        const struct {
            const char *sign;
            bool holds;
        } signs[] = {{">", held > a},
                     {">=", held >= a},
                     {"<", held < a},
                     {"<=", held <= a},
                     {"=", held == a}};
        const char *text = spell(arena, random, held);
        size_t i = (size_t)round % G_N_ELEMENTS(signs);
        expect(arena, text, arena_printf(arena, "%s%s", signs[i].sign, spell(arena, random, a)),
               signs[i].holds);
        const char *least = spell(arena, random, MIN(a, b));
        expect(arena, text, arena_printf(arena, "%s..%s", least, spell(arena, random, MAX(a, b))),
               held >= MIN(a, b) && held <= MAX(a, b));
    }
}

static char *respell(Arena *arena, const char *text)
{
    ExactNumber number;
    assert_true(number_parse(bytes_of_string(text), &number));
    return number_format(arena, &number);
}

static void a_number_has_one_spelling(void **state)
{
    assert_string_equal(respell(*state, "-0.0"), "0");
    assert_string_equal(respell(*state, "10e999999999999"), "1e1000000000000");
    assert_string_equal(respell(*state, "-0.0125e-50"), "-1.25e-52");
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    g_autoptr(GRegex) spare_zeros = g_regex_new("\\.?0*$", 0, 0, NULL);
    for (int round = 0; round < ROUNDS; round++) {
        int64_t value = draw_thousandths(random);
        const char *fixed = arena_printf(*state, "%s%" PRId64 ".%03" PRId64, value < 0 ? "-" : "",
                                         ABS(value) / 1000, ABS(value) % 1000);
        g_autofree char *shortest = g_regex_replace_literal(spare_zeros, fixed, -1, 0, "", 0, NULL);
        assert_string_equal(respell(*state, spell(*state, random, value)), shortest);
    }
}

static char *draw_text(Arena *arena, GRand *random, int most, bool with_stars)
{
    static const char *const pieces[] = {"a", "A", "é", "É", "/", ".", " ", "𐐀", "𐐨"};
    char *text = "";
    for (int left = g_rand_int_range(random, 1, most + 1); left > 0; left--)
        text = arena_printf(arena, "%s%s", text,
                            with_stars && g_rand_boolean(random) ? "*" : PICK(random, pieces));
    return text;
}

static bool regex_matches(Arena *arena, const char *pattern, const char *text)
{
    g_autoptr(GString) regex = g_string_new(pattern);
    g_string_replace(regex, ".", "\\.", 0);
    g_string_replace(regex, "*", ".*", 0);
    return g_regex_match_simple(arena_printf(arena, "^%s$", regex->str), text, G_REGEX_CASELESS, 0);
}

static void patterns_agree_with_regular_expressions(void **state G_GNUC_UNUSED)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    int matched = 0;
    for (int round = 0; round < ROUNDS; round++) {
        g_autoptr(Arena) arena = arena_new();
        const char *text = draw_text(arena, random, 5, false);
        const char *pattern = draw_text(arena, random, 5, true);
        bool expected = regex_matches(arena, pattern, text);
        expect(arena, text, arena_printf(arena, "~\"%s\"", pattern), expected);
        expect(arena, text, arena_printf(arena, "\"%s\"", pattern), g_str_equal(text, pattern));
        matched += expected;
    }
    assert_in_range(matched, ROUNDS / 10, ROUNDS * 9 / 10);
}

/* As a JSON string in which any character may be an escape. */
static char *escape(Arena *arena, GRand *random, const char *text)
{
    g_autoptr(GString) out = g_string_new("\"");
    for (; *text; text = g_utf8_next_char(text)) {
        gunichar character = g_utf8_get_char(text);
        g_autofree gunichar2 *units = g_ucs4_to_utf16(&character, 1, NULL, NULL, NULL);
        if (g_rand_boolean(random))
            for (const gunichar2 *unit = units; *unit; unit++)
                g_string_append_printf(out, "\\u%04x", *unit);
        else if (strchr("\"\\/", *text))
            g_string_append_printf(out, "\\%c", *text);
        else
            g_string_append_unichar(out, character);
    }
    return arena_printf(arena, "%s\"", out->str);
}

static void mentions_agree_with_the_text_before_it_was_escaped(void **state G_GNUC_UNUSED)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(4);
    int matched = 0;
    for (int round = 0; round < ROUNDS; round++) {
        g_autoptr(Arena) arena = arena_new();
        const char *text = draw_text(arena, random, 12, false);
        /* The é keeps it from being found among the digits of an escape. */
        const char *wanted = arena_printf(arena, "é%s", draw_text(arena, random, 2, false));
        bool expected = regex_matches(arena, arena_printf(arena, "*%s*", wanted), text);
        const char *body = text;
        for (int levels = round % 4; levels > 0; levels--)
            body = escape(arena, random, body);
        if (matches(arena, arena_printf(arena, "mentions:\"%s\"", wanted),
                    letter_with_body(arena, body)) != expected)
            fail_msg("mentions:\"%s\" is wrong about %s", wanted, body);
        matched += expected;
    }
    assert_in_range(matched, ROUNDS / 20, ROUNDS * 9 / 10);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(comparisons_agree_with_whole_numbers),
        ARENA_TEST(a_number_has_one_spelling),
        cmocka_unit_test(patterns_agree_with_regular_expressions),
        cmocka_unit_test(mentions_agree_with_the_text_before_it_was_escaped),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
