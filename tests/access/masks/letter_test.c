/* access/masks/letter_test.c: what a mask hides, and what it leaves. */
#include "access/masks/letter.h"

#include "access/masks/paths.h"
#include "access/masks/secrets.h"
#include "letter/header.h"
#include "protobuf/json.h"
#include "support/test.h"
#include "json/encode.h"

static Field field_of(Arena *arena, const char *text)
{
    Field field;
    Error err;
    assert_ok(field_parse(arena, text, NULL, &field, &err));
    return field;
}

static Letter *masked(Arena *arena, const char *mask, const Letter *letter)
{
    MaskConfig item = {field_of(arena, mask)};
    return letter_masked(arena, &(Config){.masks = {&item, 1}}, letter);
}

static Letter *letter_of(Arena *arena, const char *body, const char *failure)
{
    Letter *letter = letter_new(arena);
    letter->message = PROTO_NEW(arena, message);
    message_set_body(letter->message, bytes_of_string(body));
    letter->failure->text = bytes_of_string(failure);
    return letter;
}

/* Tables are written with ' for ". */
static char *json_of(Arena *arena, const char *text)
{
    return g_strdelimit(arena_strdup(arena, text), "'", '"');
}

static void a_mask_reaches_its_field_however_the_body_has_it(void **state)
{
    static const char *const rows[][3] = {
        {"body./card", "{'card': 4111, 'n': 1}", "{'card': '[masked]', 'n': 1}"},
        {"body./card", "{'card':'a','CARD':'b','c\\u0061rd':1}",
         "{'card':'[masked]','CARD':'[masked]','c\\u0061rd':'[masked]'}"},
        {"body./card", "{'card':{'no':4111,'cvv':737},'x':[4111,737,1737,737.5]}",
         "{'card':'[masked]','x':['[masked]','[masked]',1737,737.5]}"},
        {"body./card", "[{'card':1},{'card':null}]", "[{'card':'[masked]'},{'card':null}]"},
        {"body./card", "{'card':'abcdef','abcdef':{'card':2}}",
         "{'card':'[masked]','[masked]':{'card':2}}"},
        {"body./a/card", "{'a':[{'card':1},[{'card':2}]]}",
         "{'a':[{'card':'[masked]'},[{'card':'[masked]'}]]}"},
        {"body./a/1", "{'a':[1,2,3]}", "{'a':[1,'[masked]',3]}"},
        {"body./a/0/card", "{'a':{'card':1}}", "{'a':{'card':'[masked]'}}"},
        {"body./*/card", "{'a':{'card':1},'b':{'n':2}}", "{'a':{'card':'[masked]'},'b':{'n':2}}"},
        {"body./a/card", "{'a':'{\\'card\\':4111}','b':4111}", "{'a':'[masked]','b':'[masked]'}"},
        {"body./a/card", "{'a':'plain'}", "{'a':'plain'}"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        const Letter *letter = letter_of(*state, json_of(*state, rows[i][1]), "");
        assert_bytes(masked(*state, rows[i][0], letter)->message->body,
                     bytes_of_string(json_of(*state, rows[i][2])));
    }
}

static void a_value_is_hidden_where_text_repeats_it(void **state)
{
    static const char *const rows[][3] = {
        {"4111111111111111", "no 4111 1111-1111.1111!", "no [masked]!"},
        {"4111 1111", "x41111111y 100%41111111", "x[masked]y 100%[masked]"},
        {"ann@example.com", "GET /?to=Ann%40Example.com&a", "GET /?to=[masked]&a"},
        {"Müller", "MÜLLER M\\u00fcller M%C3%BCller b'M\\xc3\\xbcller' M\xfcller",
         "[masked] [masked] [masked] b'[masked]' [masked]"},
        {"two\nlines", "'two\\nlines'", "'[masked]'"},
        {"山田", "顧客山田様", "顧客[masked]様"},
        {"737", "cvv 737, not 17370 or 737.50", "cvv [masked], not 17370 or 737.50"},
        {"42", "line 42", "line 42"},
        {"O'Brien & Sons", "<a>O&apos;Brien &amp; Sons</a> O&#39;Brien&nbsp;&#x26; Sons",
         "<a>[masked]</a> [masked]"},
        {"Müller", "M&#252;ller M&#xFC;ller &#; &#x &#12", "[masked] [masked] &#; &#x &#12"},
        {"a&amp;b;cd", "a&amp;b;cd", "[masked]"},
        {"4111222233334444", "41112222333... 3 more", "[masked]... 3 more"},
        {"4111222233334444", "4111 2222… \"411122223\"[truncated 9 chars] 411122223333444",
         "[masked]… \"[masked]\"[truncated 9 chars] [masked]"},
        {"4111222233334444", "4111222... 41112222 is a bank", "4111222... 41112222 is a bank"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autoptr(Secrets) secrets = secrets_new();
        secrets_add(secrets, bytes_of_string(rows[i][0]));
        assert_bytes(secrets_hide(secrets, *state, bytes_of_string(rows[i][1])),
                     bytes_of_string(rows[i][2]));
    }
}

static void headers_are_masked_inside_tables_lists_and_json(void **state)
{
    Letter *letter = letter_of(*state, "", "");
    Error err;
    assert_ok(proto_json_parse(
        *state, &message__descriptor,
        bytes_of_string(json_of(
            *state,
            "{'headers':[{'name':'Pay','container':'CONTAINER_ARRAY'},"
            "{'depth':1,'container':'CONTAINER_TABLE'},{'name':'card','depth':2,'int64':4111},"
            "{'name':'shop','depth':2,'text':'kept'},"
            "{'name':'pay','text':'{\\'card\\':5222,\\'n\\':1}'},{'name':'pay','text':'card=6333'},"
            "{'name':'echo','uint32':5222},{'name':'other','uint32':7444}]}")),
        &letter->message, &err));
    Header **headers = masked(*state, "header.pay./card", letter)->message->headers;
    assert_bytes(headers[2]->text, BYTES(MASKED));
    assert_bytes(headers[3]->text, BYTES("kept"));
    assert_bytes(headers[4]->text, BYTES("{\"card\":\"" MASKED "\",\"n\":1}"));
    assert_bytes(headers[5]->text, BYTES(MASKED));
    assert_bytes(headers[6]->text, BYTES(MASKED));
    assert_int_equal(headers[7]->uint32, 7444);
}

static void a_token_is_hidden_without_its_scheme(void **state)
{
    Letter *letter = letter_of(*state, "", "bearer of s3cretT0ken is unknown");
    header_add(*state, letter->message,
               header_new_text(*state, BYTES("Authorization"), BYTES("bearer s3cretT0ken")));
    assert_bytes(masked(*state, "header.authorization", letter)->failure->text,
                 BYTES("bearer of " MASKED " is unknown"));
}

static void text_is_withheld_only_if_a_mask_is_about_bodies(void **state)
{
    const Letter *letter = letter_of(*state, "card=4111", "why");
    const Letter *withheld = masked(*state, "body./card", letter);
    assert_false(message_has_body(withheld->message));
    assert_bytes(withheld->failure->text, BYTES(MASKED));
    assert_bytes(masked(*state, "header.card", letter)->message->body, BYTES("card=4111"));
}

static void a_letter_with_too_many_masked_values_is_withheld(void **state)
{
    g_autoptr(GString) body = g_string_new("{\"card\":[0");
    for (int i = 0; i <= 10000; i++)
        g_string_append_printf(body, ",%d", 100000 + i);
    g_string_append(body, "]}");
    const Letter *letter = masked(*state, "body./card", letter_of(*state, body->str, "110000"));
    assert_int_equal(letter->masking, MASKING__MASKING_BODY_WITHHELD);
    assert_bytes(letter->failure->text, BYTES(MASKED));
}

static void a_field_at_or_under_a_mask_is_told_from_others(void **state)
{
    static const struct {
        const char *mask;
        const char *field;
        MaskReach reach;
    } rows[] = {
        {"body./card", "body./Card", MASK_IS_FIELD},
        {"body./card", "body./card/no", MASK_HOLDS_FIELD},
        {"body./a/card", "body./a", MASK_MISSES_FIELD},
        {"body./a/card", "body./a/3/card", MASK_IS_FIELD},
        {"body./a/*/card", "body./a/b/name", MASK_MISSES_FIELD},
        {"header.card", "header.CARD./no", MASK_HOLDS_FIELD},
        {"header.card", "label.card", MASK_MISSES_FIELD},
        {"label.card", "label.cart", MASK_MISSES_FIELD},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        Field mask = field_of(*state, rows[i].mask);
        Field field = field_of(*state, rows[i].field);
        assert_row(i, mask_reach(&mask, &field), rows[i].reach);
    }
}

static const char *random_text(Arena *arena, GRand *random, const char *const *parts, int count)
{
    const char *text = "";
    for (int left = g_rand_int_range(random, 0, 12); left > 0; left--)
        text = arena_printf(arena, "%s%s", text, parts[g_rand_int_range(random, 0, count)]);
    return text;
}

/* Two letters that differ only in the masked value cannot be told apart. */
static void a_masked_letter_says_nothing_of_its_value(void **state G_GNUC_UNUSED)
{
    static const char *const noise[] = {" ",  "%", "\\",   "\"", "é",  "z",    "%2",    "\\u00",
                                        "\n", "-", "\xff", "&",  "&#", "&#x2", "&amp;", "..."};
    for (guint32 seed = 0; seed < 2000; seed++) {
        g_autoptr(Arena) arena = arena_new();
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        const char *before = random_text(arena, random, noise, G_N_ELEMENTS(noise));
        const char *after = random_text(arena, random, noise, G_N_ELEMENTS(noise));
        Bytes shown[2];
        for (size_t i = 0; i < G_N_ELEMENTS(shown); i++) {
            const char *value = arena_printf(arena, "k%uk", g_rand_int(random) | 1U << 20);
            const char *text = arena_printf(arena, "%s%s%s", before, value, after);
            g_autoptr(GString) body = g_string_new("{\"note\":");
            json_append_string(body, bytes_of_string(text));
            g_string_append_printf(body, ",\"card\":\"%s\"}", value);
            shown[i] =
                proto_pack(arena, masked(arena, "body./card", letter_of(arena, body->str, text)));
        }
        assert_row(seed, bytes_equal(shown[0], shown[1]), true);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(a_mask_reaches_its_field_however_the_body_has_it),
        ARENA_TEST(a_value_is_hidden_where_text_repeats_it),
        ARENA_TEST(headers_are_masked_inside_tables_lists_and_json),
        ARENA_TEST(a_token_is_hidden_without_its_scheme),
        ARENA_TEST(text_is_withheld_only_if_a_mask_is_about_bodies),
        ARENA_TEST(a_letter_with_too_many_masked_values_is_withheld),
        ARENA_TEST(a_field_at_or_under_a_mask_is_told_from_others),
        cmocka_unit_test(a_masked_letter_says_nothing_of_its_value),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
