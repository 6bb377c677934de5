/* letter/query/query_test.c: what a query is parsed to, and what is refused. */
#include "support/manual.h"
#include "support/quoting.h"
#include "support/samples.h"
#include "support/test.h"

#include <string.h>

static const char *refusal(Arena *arena, const char *text)
{
    Query *query = NULL;
    Error err;
    if (query_parse(arena, text, sample_keys(arena), SAMPLE_NOW_US, &query, &err))
        fail_msg("accepted %s", text);
    return arena_strdup(arena, err.message);
}

static void what_only_looks_like_an_operator_is_refused(void **state)
{
    const char *terms =
        "body./a:>abc body./a:=>5 body./a:=<5 body./a:==5 body./a:<>5 body./a:!=5 body./a:!5 "
        "body./a:≥5 body./a:＞5 body./a:> body./a:>\"5\" body./a:>5€ body./a:>2026-11-01 "
        "body./a:>0x10 body./a:>1e body./a:>inf body./a:>1,000 body./a:<=19,90 body./a:1..2,000 "
        "body./a:10.. body./a:..10 body./a:a..z body./a:1...5 body./a:1..2..3 body./a:>1..5 "
        "body./a:10..* body./a:[1 body./a:[1..5] body./a:(a,b) body./a:'a' body./a:* "
        "body./a:a,b* body./a:~ body./a:~^a.* body./a:=~a body./a:～a body./a>500 body./a=5 "
        "body./a~b body./a header.a header.url=http://a body./items/*/price:5 has:header.x-* "
        "has:body./a>5 has:body./a:>5 queue=orders queue!=orders replays>2 queue:=orders "
        "queue:!orders queue:>5 queue:(a,b) queue:'a' code:>abc message-id:a* message-id:1..5 "
        "trace:4bf9* trace:~4bf9 body:a* body:>500 mentions:*@example.com mentions:~ann time* * "
        "~\"a:b\" !timeout > = >500 =>5 amount>500 amount!=5 1..5 && ||";
    for (const char **term = manual_find(*state, terms, "(\\S+)"); *term; term++) {
        refusal(*state, *term);
        refusal(*state, arena_printf(*state, "-%s", *term));
    }
}

static void terms_are_laid_out_for_the_store(void **state)
{
    Query *query = sample_query(
        *state, "-key.order:7,\"8 9\" cause:9F2C41D07A6B8E35 since:1h id:" SAMPLE_LETTER_ID);
    const Term *terms = query->terms;
    assert_int_equal(query->term_count, 4);
    assert_true(terms[0].negated && terms[0].kind == TERM_KEY && terms[0].value_count == 2);
    assert_string_equal(terms[0].text, "-key.order:7,\"8 9\"");
    assert_string_equal(terms[0].name, "order");
    assert_string_equal(terms[0].values[1].text.data, "8 9");
    assert_bytes(terms[1].values[0].text, BYTES("9f2c41d07a6b8e35"));
    assert_int_equal(terms[2].values[0].number, SAMPLE_NOW_US - HOUR_US);
    assert_true(id_equal(terms[3].values[0].id, id_of(SAMPLE_LETTER_ID)));
}

static void a_mistake_is_pointed_at(void **state)
{
    static const char stray_time[] =
        "a time follows since: or until: and has no space, as in since:2026-11-01T18:00:00Z; to "
        "look for text, put it in double quotes";
    static const char *const cases[][2] = {
        {"qeue:orders", "unknown term; did you mean \"queue:\"?"},
        {"message_id:7", "unknown term; did you mean \"message-id:\"?"},
        {"headers.a:1", "unknown term; did you mean \"header.NAME:\"?"},
        {"label:a", "unknown term; did you mean \"label.NAME:\"?"},
        {"Error:", "unknown term; to look for text with a colon, put it in double quotes"},
        {"2026-12-31T16:20:33+05:30", stray_time},
        {"16:00", stray_time},
        {"queue：orders", "the colon is a full-width one; write \":\""},
        {"queue:", "a value must follow the colon, without a space"},
        {"queue:a,", "a value is missing; write a,b without spaces, or put text in quotes"},
        {"queue:\"a b", "a quote is not closed"},
        {"\"a\"b", "text follows a closing quote; inside quotes, write a quote as \\\""},
        {"-", "one - goes right before the term that it negates"},
        {"--yes", "one - goes right before the term that it negates"},
        {"OR", "every term must hold; write a,b for either and -term for not, or put the word in "
               "quotes to look for it"},
        {"\"\"", "there is nothing to look for"},
        {"body:\"\"", "there is nothing to look for"},
        {"state:opne", "unknown state; did you mean \"open\"?"},
        {"state:dead",
         "unknown state; use open, replaying, replayed, died_again, discarded or returned"},
        {"reason:reject", "unknown reason; did you mean \"rejected\"?"},
        {"is:open", "write is:doubtful, is:succeeded or is:undecoded, or for a state, state:open"},
        {"replays:>-1", "write a count: 2, >2, >=2, <2, <=2 or 1..3"},
        {"replays:3..1", "write a count: 2, >2, >=2, <2, <=2 or 1..3"},
        {"-cause:9f2c", "a cause's id is 16 hex digits: see dlo causes"},
        {"id:7", "\"7\" is not an id, which looks like " SAMPLE_LETTER_ID},
        {"since:01/02/2026", "\"01/02/2026\" is not a duration or a time: write 2h, 2026-11-01 or "
                             "2026-11-01T10:00:00Z"},
        {"key.ordre:7", "unknown key; did you mean \"order\"?"},
        {"has:tenant", "write header.NAME, label.NAME or body./json/pointer"},
        {"has-string:header.a", "only body./json/pointer has such a type"},
        {"has-strng:body./a", "unknown term; did you mean \"has-string:\"?"},
        {"partition:first", "write a partition's number: 2, >2 or 1..3"},
        {"header.:a", "write header.NAME, label.NAME or body./json/pointer"},
        {"has:heder.tenant", "unknown field; did you mean \"header.tenant\"?"},
        {"-header.build:1,2.4.*",
         "* needs a ~; write -header.build:1,~2.4.* for a pattern, or write "
         "-header.build:1,\"2.4.*\" for exactly that text"},
        {"label.a:>b",
         "compare with a number, as in >500, >=500, <500, <=19.90, =500 or 10..20, or "
         "write label.a:\">b\" for exactly that text"},
        {"label.a:20..10", "the range is empty; write the smaller number first"},
        {"label.a:>1e100000000000000000", "an exponent has at most 17 digits"},
        {"label.a:", "a value must follow the colon, without a space; in a shell, put a query with "
                     "< or > in single quotes"},
        {"body.id:7", "a JSON pointer starts with /, as in /order/id"},
        {"queue:\"a\\x00\"", "this term's value must be UTF-8 without NUL"},
        {"header.\"\\x00\":1", "a name must be UTF-8 without NUL"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_string_equal(
            refusal(*state, arena_printf(*state, "超时 %s", cases[i][0])),
            arena_printf(*state, "`%s` at column 4 of the query: %s", cases[i][0], cases[i][1]));
    assert_string_equal(refusal(*state, "caf\xe9"),
                        "the query is not UTF-8; write other bytes in quotes, as \"\\xff\"");
}

static void a_query_is_at_most_4_kib(void **state)
{
    assert_int_equal(sample_query(*state, arena_printf(*state, "%4096s", "a"))->term_count, 1);
    assert_string_equal(refusal(*state, arena_printf(*state, "%4097s", "a")),
                        "the query is longer than the limit of 4096 bytes");
}

/* Pieces that mean something to the parser, in a random order. */
static Bytes jumble(Arena *arena, GRand *random)
{
    const Bytes pieces[] = {BYTES("\""),   BYTES("\\"),       BYTES(","),       BYTES(":"),
                            BYTES(" "),    BYTES("-"),        BYTES("“"),       BYTES("”"),
                            BYTES("\0"),   BYTES("\xff"),     BYTES("\n"),      BYTES("\u3000"),
                            BYTES("x41"),  BYTES("OR"),       BYTES("header."), BYTES("body./"),
                            BYTES("has:"), BYTES("replays:"), BYTES("since:"),  BYTES("key.tag"),
                            BYTES(">"),    BYTES("7"),        BYTES("~"),       BYTES("："),
                            BYTES("*"),    BYTES(".."),       BYTES("="),       BYTES("mentions:")};
    g_autoptr(GByteArray) text = g_byte_array_new();
    for (int left = g_rand_int_range(random, 1, 7); left > 0; left--) {
        Bytes piece = pieces[g_rand_int(random) % G_N_ELEMENTS(pieces)];
        g_byte_array_append(text, piece.data, (guint)piece.len);
    }
    return bytes_copy(arena, bytes_of(text->data, text->len));
}

static void any_value_survives_quoting(void **state)
{
    assert_string_equal(query_quote(*state, BYTES("order.pay-1")), "order.pay-1");
    assert_string_equal(query_quote(*state, BYTES("")), "\"\"");
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int round = 0; round < 2000; round++) {
        Bytes value = jumble(*state, random);
        const char *quoted = query_quote(*state, value);
        Query *query = sample_query(*state, arena_printf(*state, "header.a:%s %s", quoted, quoted));
        assert_int_equal(query->term_count, 2);
        assert_int_equal(query->terms[0].value_count, 1);
        assert_true(term_is_plain(query->terms));
        assert_bytes(query->terms[0].values[0].text, value);
        assert_true(query->terms[1].kind == TERM_TEXT && !query->terms[1].negated);
    }
}

static void any_text_is_a_query_or_is_refused(void **state)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    const BusinessKeys *keys = sample_keys(*state);
    const Letter *letter = sample_with_body(*state, BYTES("{\"7\":7}"));
    size_t matched = 0;
    for (int round = 0; round < 10000; round++) {
        Query *query = NULL;
        Error err;
        if (query_parse(*state, (char *)jumble(*state, random).data, keys, SAMPLE_NOW_US, &query,
                        &err))
            matched += query_matches(query, letter);
        else
            assert_true(err.code == ERROR_INVALID && strstr(err.message, "the query"));
    }
    assert_in_range(matched, 100, 5000);
}

static void the_manual_is_true(void **state)
{
    const char *page = manual_page(*state, "reference/queries.md");
    for (const char **block = manual_blocks(*state, page, "query"); *block; block++)
        for (const char **line = manual_find(*state, *block, "^(.+)$"); *line; line++)
            sample_query(*state, *line);
    const char **errors = manual_blocks(*state, page, "text");
    assert_string_equal(refusal(*state, "state:open qeue:orders"), errors[0]);
    assert_string_equal(refusal(*state, "header.build:2.4.*"), errors[1]);
    sample_query(*state, manual_find(*state, page, "`dlo search '(.*)'`")[0]);

    /* In the tables and the prose: each span of code with a colon, or that starts a row. */
    uint32_t kinds = 0;
    const char *code = "^```(?s:.*?)^```(*SKIP)(*F)|`dlo .*?`(*SKIP)(*F)|`((?<=^\\| "
                       "`).*?|[^`]*:.*?)`|`.*?`(*SKIP)(*F)";
    for (const char **span = manual_find(*state, page, code); *span; span++)
        kinds |= 1U << sample_query(*state, *span)->terms[0].kind;
    assert_int_equal(kinds, (2U << TERM_TEXT) - 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(what_only_looks_like_an_operator_is_refused),
        ARENA_TEST(terms_are_laid_out_for_the_store),
        ARENA_TEST(a_mistake_is_pointed_at),
        ARENA_TEST(a_query_is_at_most_4_kib),
        ARENA_TEST(any_value_survives_quoting),
        ARENA_TEST(any_text_is_a_query_or_is_refused),
        ARENA_TEST(the_manual_is_true),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
