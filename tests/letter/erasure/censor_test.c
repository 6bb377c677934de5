/* letter/erasure/censor_test.c: which words an erased letter has, and how they leave texts. */
#include "letter/erasure/censor.h"
#include "support/test.h"

#include <stdlib.h>
#include <string.h>

static void add_word(Word word, void *words)
{
    g_array_append_val(words, word);
}

static bool is_listed(Word word, CensorScope scope G_GNUC_UNUSED, void *context)
{
    const GArray *words = context;
    return words->len > 0 && bsearch(&word, words->data, words->len, sizeof word, word_order);
}

/* Removes every word of one customer's letter. */
static Censor censor_of(Arena *arena, const char *recorded_query)
{
    Letter *letter = letter_new(arena);
    letter->message = PROTO_NEW(arena, message);
    letter->message->id = BYTES("m1");
    message_set_body(letter->message, BYTES("{\"customer\": 1, \"a/b\": [\"x\"], \"paid\": true, "
                                            "\"name\": \"Zo\\u00eb Lee\", \"to\": \"张伟\", "
                                            "\"card\": \"4111111122223333\"}"));
    letter->failure->text = BYTES("timeout for ann@example.com");
    Fragments fragments = {0};
    query_add_fragments(arena, recorded_query, &fragments);
    fragments_sort(&fragments);
    g_autoptr(GArray) words = g_array_new(false, false, sizeof(Word));
    letter_words(letter, &(WordSink){.add = add_word, .context = words, .fragments = &fragments});
    words_sort(words);
    GArray kept = {arena_copy(arena, words->data, words->len * sizeof(Word)), words->len};
    return (Censor){.removes = is_listed, .context = arena_copy(arena, &kept, sizeof kept)};
}

static void a_note_loses_values_and_keeps_prose(void **state)
{
    static const char *const cases[][2] = {
        {"timeout, customer paid: true", "timeout, customer paid: true"},
        {"mail <Ann@Example.com>.", "mail <?>."},
        {"refund for ann@example.com", "refund for ?"},
        {"ZOË called", "? called"},
        {"张伟的卡", "?的卡"},
        {"card=4111111122223333;try 1", "card=?;try 1"},
        {"", ""},
    };
    Censor censor = censor_of(*state, "");
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_string_equal(censor_text(&censor, CENSOR_FREE_TEXT, *state, cases[i][0]),
                            cases[i][1]);
}

static void only_what_identifies_leaves_a_note(void **state)
{
    static const char *const cases[][3] = {
        {"[\"Call before Friday, 250 times\"]", "call Bob before Friday, 250", NULL},
        {"[250, 4711, 250.00, \"EUR\", \"true\", \"True\"]", "250 4711 250.00 EUR true", NULL},
        {"[\"Express Delivery\"]", "delivery by express", NULL},
        {"[\"due 2026-11-01 or in 30000 ms\"]", "2026-11-01, 30000", NULL},
        {"[\"请周末以后送货\"]", "周末以后重试", NULL},
        {"[\"Ann van der Lee\"]", "ann van der lee's van", "?'s van"},
        {"[\"+44 (20) 7946-0958\"]", "ring 44 (20) 7946-0958", "ring ?"},
        {"[\"pay 4111 1111 2222 3333 now\"]", "pay 4111 1111 2222 3333", "pay ?"},
        {"[\"see ZQ4711 from 10.0.0.7\"]", "see zq4711 at 10.0.0.7", "see ? at ?"},
        {"[\"a b c d e f g h i j k.\"]", "said a b c d e f g h i j k; a b", "said ?; a b"},
        {"<order><name>Zaphod</name></order>", "order of Zaphod", "order of ?"},
        {"7,Ann Lee,call before", "call Ann Lee", "call ?"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GArray) words = g_array_new(false, false, sizeof(Word));
        body_words("body.", bytes_of_string(cases[i][0]),
                   &(WordSink){.add = add_word, .context = words});
        words_sort(words);
        Censor censor = {.removes = is_listed, .context = words};
        assert_string_equal(censor_text(&censor, CENSOR_FREE_TEXT, *state, cases[i][1]),
                            cases[i][2] ? cases[i][2] : cases[i][1]);
    }
}

static void a_query_loses_the_values_of_terms_that_quote(void **state)
{
    static const char *const cases[][2] = {
        {"queue:pay  -body./customer:1,9 since:2h", "queue:pay  -body./customer:? since:2h"},
        {"body./customer:2 body./other:1", "body./customer:2 body./other:1"},
        {"body./a~1b/0:x message-id:m1", "body./a~1b/0:? message-id:?"},
        {"body:11112222 -\"FOR ann@ex\" declined", "body:? -? declined"},
        {"header.\"a b\":\"Zoë\"", "header.\"a b\":?"},
        {"body./to:~ANN@* label.x:~\"*2222*\" header.y:~bob@*",
         "body./to:? label.x:? header.y:~bob@*"},
        {"key.gone:4111111122223333", "key.gone:?"},
        {"\"ann@example.com", "?"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        Censor censor = censor_of(*state, cases[i][0]);
        assert_string_equal(censor_query(&censor, *state, cases[i][0]), cases[i][1]);
    }
}

static void a_patch_is_judged_by_its_values(void **state)
{
    static const struct {
        const char *patch;
        bool quotes;
    } cases[] = {
        {"[{\"op\": \"add\", \"path\": \"/customer\", \"value\": 1}]", false},
        {"[{\"op\": \"test\", \"path\": \"/customer\", \"value\": 1}]", true},
        {"[{\"op\": \"add\", \"path\": \"/x\", \"value\": {\"y\": \"zo\\u00EB\"}}]", true},
        {"[{\"op\": \"remove\", \"path\": \"/name\"}, 7, []]", false},
    };
    Censor censor = censor_of(*state, "");
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        Repair repair = REPAIR__INIT;
        repair.patch = cases[i].patch;
        assert_int_equal(censor_finds_in_repair(&censor, &repair), cases[i].quotes);
    }
}

static void count_fragment(Bytes fragment G_GNUC_UNUSED, const void *count)
{
    ++*(size_t *)count;
}

static Bytes random_text(Arena *arena, GRand *random, int most)
{
    Bytes text = {(size_t)g_rand_int_range(random, 0, most),
                  ARENA_NEW(arena, uint8_t, (size_t)most)};
    for (size_t i = 0; i < text.len; i++)
        text.data[i] = (uint8_t) "a\0\xff"[g_rand_int_range(random, 0, 3)];
    return text;
}

static void fragments_are_found_wherever_a_plain_search_finds_them(void **state)
{
    for (guint32 seed = 0; seed < 500; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        Fragments fragments = {0};
        for (int i = 0; i < 30; i++)
            ARENA_APPEND(*state, fragments.items, fragments.count, random_text(*state, random, 7));
        fragments_sort(&fragments);
        Bytes text = random_text(*state, random, 60);
        size_t expected = 0;
        size_t found = 0;
        for (const Bytes *item = fragments.items; item < fragments.items + fragments.count; item++)
            for (size_t at = 0; at < text.len; at++)
                expected += bytes_equal(bytes_slice(text, at, at + item->len), *item);
        fragments_find(&fragments, text, count_fragment, &found);
        assert_int_equal(found, expected);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(a_note_loses_values_and_keeps_prose),
        ARENA_TEST(only_what_identifies_leaves_a_note),
        ARENA_TEST(a_query_loses_the_values_of_terms_that_quote),
        ARENA_TEST(a_patch_is_judged_by_its_values),
        ARENA_TEST(fragments_are_found_wherever_a_plain_search_finds_them),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
