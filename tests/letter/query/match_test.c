/* letter/query/match_test.c: what each term matches. */
#include "letter/header.h"
#include "support/manual.h"
#include "support/samples.h"
#include "support/short_letter.h"
#include "support/test.h"

#include <string.h>

static Truth decide(const Query *query, const Letter *letter)
{
    g_auto(BodyView) view = query_view(query, letter);
    return query_decide(query, &view);
}

/* Checks each term, and that its negation says the opposite. */
static void expect(Arena *arena, const Letter *letter, Truth truth, const char *const *terms)
{
    for (; *terms; terms++) {
        Query *query = sample_query(arena, *terms);
        Query *negation = sample_query(arena, arena_printf(arena, "-%s", *terms));
        assert_int_equal(query->term_count, 1);
        if (decide(query, letter) != truth || decide(negation, letter) != truth_not(truth) ||
            term_matches(query, query->terms, letter) != (truth == TRUTH_YES))
            fail_msg("wrong for %s", *terms);
    }
}
#define EXPECT(letter, truth, ...)                                                                 \
    expect(*state, (letter), (truth), (const char *[]){__VA_ARGS__, NULL})
#define FINDS(letter, ...) EXPECT((letter), TRUTH_YES, __VA_ARGS__)
#define MISSES(letter, ...) EXPECT((letter), TRUTH_NO, __VA_ARGS__)

static Header *add_header(Arena *arena, Letter *letter, const char *name, Header__ValueCase type)
{
    Header *header = header_new(arena, bytes_of_string(name));
    header->value_case = type;
    header_add(arena, letter->message, header);
    return header;
}

static void every_term_must_hold(void **state)
{
    Letter *letter = sample_letter(*state);
    assert_true(query_matches(sample_query(*state, ""), letter));
    assert_true(query_matches(sample_query(*state, " \t\r\n"), letter));
    assert_true(query_matches(
        sample_query(*state, " code:E42\n-state:open\u3000timeout\u00a0error "), letter));
    assert_false(query_matches(sample_query(*state, "code:E42 state:open timeout"), letter));
}

static void ids_match_whole_in_either_case(void **state)
{
    Letter *letter = sample_letter(*state);
    FINDS(letter, "id:" SAMPLE_LETTER_ID, "ID:019A4912-6D00-7C3E-9F41-5B2E8A7D10C4",
          "id:" SAMPLE_JOB_ID "," SAMPLE_LETTER_ID, "job:" SAMPLE_JOB_ID, "cause:9F2C41D07A6B8E35",
          "trace:4BF92F3577B34DA6A3CE929D0E0E4736", "message-id:ID:host-1:7", "correlation-id:c-1");
    MISSES(letter, "id:" SAMPLE_JOB_ID, "job:" SAMPLE_LETTER_ID, "cause:9f2c41d07a6b8e36",
           "trace:4bf9", "message-id:id:host-1:7", "message-id:\"ID*\"", "correlation-id:c");
}

static void origin_and_failure_match_whole_or_by_pattern(void **state)
{
    Letter *letter = sample_letter(*state);
    FINDS(letter, "broker:rabbit", "Broker:kafka,rab*", "queue:\"order.pay queue\"",
          "queue:order.*", "queue:\"* q*\"", "queue:*", "type:*.SocketException", "code:E42",
          "label.version:2.4.1");
    MISSES(letter, "broker:Rabbit", "queue:order", "queue:\"\"", "type:SocketException",
           "type:OrderPlaced", "code:E4", "label.version:\"2.*\"", "label.Version:2.4.1",
           "label.other:\"\"");
}

static void a_consumer_matches_as_a_queue_does(void **state)
{
    Letter *letter = sample_letter(*state);
    FINDS(letter, "consumer:\"\"");
    MISSES(letter, "consumer:ledger");
    letter->origin->consumer = BYTES("ledger:durable");
    FINDS(letter, "consumer:ledger:durable", "Consumer:mail,led*", "consumer:*");
    MISSES(letter, "consumer:ledger", "consumer:Ledger*", "consumer:\"\"");
    letter->origin->consumer = BYTES("a\0\xff");
    FINDS(letter, "consumer:\"a\\x00\\xff\"");
}

static void reasons_and_states_are_spelt_in_any_usual_way(void **state)
{
    Letter *letter = sample_letter(*state);
    FINDS(letter, "reason:delivery_limit", "reason:Delivery-Limit", "reason:\"delivery limit\"",
          "reason:REASON_DELIVERY_LIMIT", "state:open,died_again", "STATE:STATE_DIED_AGAIN");
    MISSES(letter, "reason:rejected,expired,overflow,undeliverable,manual,error,unknown",
           "state:open,replaying,replayed,discarded", "is:doubtful");
    letter->doubt = DOUBT__DOUBT_POSSIBLE_REDELIVERY;
    FINDS(letter, "is:Doubtful");
}

static void replays_are_compared_as_numbers(void **state)
{
    Letter *letter = sample_letter(*state);
    FINDS(letter, "replays:2", "replays:=2", "replays:>1", "replays:>=2", "replays:<3",
          "replays:<=2", "replays:2..10", "replays:0,2");
    MISSES(letter, "replays:1", "replays:>2", "replays:>=3", "replays:<2", "replays:<=1",
           "replays:<0", "replays:3..4", "replays:>4294967295");
}

static void a_range_of_time_excludes_only_its_end(void **state)
{
    Letter *letter = sample_letter(*state);
    FINDS(letter, "since:12h", "since:2026-11-03", "since:2026-11-03T08:00:00+08:00",
          "until:11h59m", "until:2026-11-03T00:00:00.000001Z", "received-since:1h",
          "received-until:59m");
    MISSES(letter, "since:11h59m", "until:12h", "until:2026-11-03", "received-since:59m",
           "received-until:1h");
}

static void a_failure_is_no_later_than_its_receipt(void **state)
{
    Letter *letter = sample_letter(*state);
    letter->failure->time = timestamp_new(*state, SAMPLE_NOW_US + DAY_US);
    FINDS(letter, "since:1h", "until:59m");
    letter->failure->time = NULL;
    FINDS(letter, "since:1h", "until:59m");
}

static void words_are_found_in_the_type_and_the_text(void **state)
{
    Letter *letter = sample_letter(*state);
    FINDS(letter, "TIMEOUT", "socketexc", "\"Error: timeout\"", "“error: timeout,”", "can't",
          "refused,timeout", "\"c:\\temp\"");
    MISSES(letter, "gateway", "\"timeout error\"", "\"exceptionerror\"", "\"time*\"", "\"AND\"",
           "\"queue:order.*\"");
}

static void case_is_ignored_in_any_script(void **state)
{
    Letter *letter = sample_letter(*state);
    letter->failure->text = BYTES("ОШИБКА Straße ΟΔΟΣ İşlem başarısız 订单：支付超时 ＡＢ ÉCHEC");
    FINDS(letter, "ошибка", "STRASSE", "οδος", "işlem", "BAŞARISIZ", "超时", "订单：支付", "ａｂ",
          "échec");
    MISSES(letter, "超过", "echec");
}

static void nul_and_bad_bytes_hide_nothing(void **state)
{
    Letter *letter = sample_with_body(*state, BYTES("{\"a\":\"\\u0000\"}"));
    letter->failure->text = BYTES("boom\0Tail \xff\xe8\xae"
                                  "É \xe8\0");
    letter->failure->code = BYTES("E\0x");
    add_header(*state, letter, "odd", HEADER__VALUE_TEXT)->text = BYTES("\xed\xa0\x80");
    FINDS(letter, "tail", "é", "\"m\\x00t\"", "\"\\xff\"", "body./a:\"\\x00\"", "code:E*x",
          "code:\"E\\x00x\"", "header.odd:\"\\xed\\xa0\\x80\"");
    MISSES(letter, "boomtail", "body./a:\"\"", "code:E", "code:\"E\\x00\"");
}

static void a_binary_body_is_unknown_but_for_its_bytes(void **state)
{
    Letter *letter = sample_with_body(*state, BYTES("\0\x01Sku-42\xff{\"id\":7}"));
    FINDS(letter, "body:Sku-42", "body:\"\\x00\\x01\"", "body:{\"id\":7}", "body:\"\\\"id\\\":7\"");
    FINDS(letter, "is:undecoded", "is:doubtful,undecoded", "mentions:sku", "mentions:gateway",
          "has:body./id,label.version");
    EXPECT(letter, TRUTH_UNKNOWN, "body:sku-42", "has:body./id", "body./id:7", "key.order:7",
           "mentions:ann", "has:label.other,key.order", "has-number:body./id");
    assert_int_equal(decide(sample_query(*state, "body./id:7 code:E42"), letter), TRUTH_UNKNOWN);
    assert_int_equal(decide(sample_query(*state, "body./id:7 code:E43"), letter), TRUTH_NO);
    MISSES(sample_with_body(*state, BYTES("{\"id\":7")), "is:undecoded", "body./id:7");
}

static void json_numbers_are_exact(void **state)
{
    Letter *letter = sample_with_body(*state, BYTES("{\"id\":730100200300400517,\"price\":19.90}"));
    FINDS(letter, "body./id:730100200300400517", "body./price:19.9", "body./price:1,19.900",
          "key.order:730100200300400517", "key.price:19.90");
    MISSES(letter, "body./id:730100200300400500", "key.order:730100200300400500", "key.price:19.9",
           "body./price:cheap");
}

static void json_values_match_as_they_are_typed(void **state)
{
    Letter *letter = sample_with_body(
        *state, BYTES("{\"id\":null,\"a b:c\":\"\\u8ba2\",\"n\":\"7\",\"l\":[{\"ok\":true},[ ]]}"));
    FINDS(letter, "body./id:null", "has:body./id", "body.\"/a b:c\":订", "has:body.\"/a b:c\"",
          "has:\"body./a b:c\"", "body./n:7", "BODY./l/0/ok:true", "body./l/1:[]",
          "has:body./x,body./n");
    MISSES(letter, "has:key.order", "key.order:null", "body./n:7.0", "body./x:null",
           "has:body./l/2");
    FINDS(letter, "has-null:body./id", "has-string:body./n", "HAS-Array:body./l",
          "has-object:body./l/0", "has-boolean:body./l/0/ok", "has-string:body.\"/a b:c\"",
          "has-string:body./id,body./n");
    MISSES(letter, "has-number:body./n", "has-string:body./id", "has-object:body./l",
           "has-null:body./x");
    MISSES(letter, "partition:0", "partition:>=0");
    letter->origin->partition_value_case = ORIGIN__PARTITION_VALUE_PARTITION;
    letter->origin->partition = 12;
    FINDS(letter, "partition:12", "partition:012", "partition:3,12", "partition:10..12");
    MISSES(letter, "partition:1", "partition:>12");
}

static void any_of_repeated_headers_matches_and_the_last_is_the_key(void **state)
{
    Letter *letter = sample_letter(*state);
    add_header(*state, letter, "tag", HEADER__VALUE_TEXT)->text = BYTES("a");
    add_header(*state, letter, "tag", HEADER__VALUE_BYTES)->bytes = BYTES("b");
    add_header(*state, letter, "other", HEADER__VALUE_TEXT)->text = BYTES("c");
    FINDS(letter, "header.tag:a", "header.tag:b", "key.tag:b", "has:key.tag", "key.version:2.4.1",
          "has:label.version");
    MISSES(letter, "header.tag:c", "header.Tag:a", "key.tag:a", "has:header.ta", "has:label.tag");
}

static void typed_headers_match_as_they_are_shown(void **state)
{
    Letter *letter = sample_letter(*state);
    add_header(*state, letter, "n", HEADER__VALUE_INT64)->int64 = -3;
    add_header(*state, letter, "x:urgent", HEADER__VALUE_BOOLEAN)->boolean = true;
    add_header(*state, letter, "empty", HEADER__VALUE_TEXT);
    add_header(*state, letter, "tag", HEADER__VALUE__NOT_SET);
    for (Container kind = CONTAINER__CONTAINER_TABLE; kind <= CONTAINER__CONTAINER_ARRAY; kind++) {
        bool is_table = kind == CONTAINER__CONTAINER_TABLE;
        add_header(*state, letter, is_table ? "table" : "array", HEADER__VALUE_CONTAINER)
            ->container = kind;
        add_header(*state, letter, is_table ? "inner" : "", HEADER__VALUE_INT32)->depth = 1;
    }
    FINDS(letter, "header.n:-3", "header.\"x:urgent\":true", "header.empty:\"\"", "has:header.tag",
          "has:header.table", "header.array:0");
    MISSES(letter, "header.tag:\"\"", "has:key.tag", "header.table:0", "header.table:\"\"",
           "has:header.inner", "header.inner:0");
}

static void a_numeric_header_equals_any_spelling_of_its_number(void **state)
{
    Letter *letter = sample_letter(*state);
    Decimal *price = PROTO_NEW(*state, decimal);
    price->digits = 1990;
    price->scale = 2;
    add_header(*state, letter, "price", HEADER__VALUE_DECIMAL)->decimal = price;
    add_header(*state, letter, "n", HEADER__VALUE_INT32)->int32 = 1000;
    add_header(*state, letter, "nan", HEADER__VALUE_DOUBLE_BITS)->double_bits = 0x7ffULL << 52 | 1;
    add_header(*state, letter, "build", HEADER__VALUE_TEXT)->text = BYTES("2.10");
    FINDS(letter, "header.price:19.9", "header.price:19.90", "header.n:1e3", "header.nan:nan",
          "header.build:=2.1");
    MISSES(letter, "header.price:19", "header.n:abc", "header.nan:null", "header.nan:>0",
           "header.nan:<=0", "header.build:2.1");
}

/* The body's `price`, the header `tag` and the label `version` are all the JSON string `text`. */
static Letter *letter_with_fields(Arena *arena, const char *text)
{
    Letter *letter =
        sample_with_body(arena, bytes_of_string(arena_printf(arena, "{\"price\":\"%s\"}", text)));
    add_header(arena, letter, "tag", HEADER__VALUE_BYTES)->bytes = bytes_of_string(text);
    letter->labels[0]->value = (char *)text;
    return letter;
}

static void every_kind_of_field_takes_every_operator(void **state)
{
    static const char *const fields[] = {"body./price", "header.tag", "label.version",
                                         "key.price",   "key.tag",    "key.version"};
    static const struct {
        const char *held;
        const char *value;
        bool matches;
    } rows[] = {
        {"500", ">500", false},
        {"500", ">=500", true},
        {"500", "<500", false},
        {"500.01", ">500", true},
        {"90", ">500", false},
        {"1e3", ">500", true},
        {"999", ">=1e3", false},
        {"19.9", "<=19.90", true},
        {"19.90", "=19.9", true},
        {"19.90", "19.9", false},
        {"10", "10..20", true},
        {"20.0", "10..20", true},
        {"20.01", "10..20", false},
        {"-3", "-5..-1", true},
        {"-0", "0..0", true},
        {"+007", "=7", true},
        {"007", "7", false},
        {".5", "0.4..0.6", true},
        {"5", "<1,>4", true},
        {"500", "1..9,500", true},
        {"500", "<10,=500", true},
        {"", "<5", false},
        {"abc", "<5", false},
        {"6 EUR", ">5", false},
        {"2.4.1", ">2", false},
        {"2.4.1", "~2.4.*", true},
        {"12.4.1", "~2.4.*", false},
        {"2x4x1", "~2.4.*", false},
        {"ACME", "~acme", true},
        {"acme inc", "~acme", false},
        {"Straße", "~*SS*", true},
        {"Ann Lee", "~\"a* l*\"", true},
        {"", "~*", true},
        {"2.4.1", "\"2.4.*\"", false},
        {"2.4.*", "\"2.4.*\"", true},
        {"6", "\">5\"", false},
        {">5", "\">5\"", true},
        {"1..5", "\"1..5\"", true},
        {"~a", "\"~a\"", true},
        {"a>5", "a>5", true},
        {"YQ==", "YQ==", true},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++)
        for (size_t f = 0; f < G_N_ELEMENTS(fields); f++)
            expect(*state, letter_with_fields(*state, rows[i].held), rows[i].matches,
                   (const char *[]){arena_printf(*state, "%s:%s", fields[f], rows[i].value), NULL});
}

static void comparisons_lose_no_digit(void **state)
{
    Letter *letter = sample_with_body(
        *state, BYTES("{\"id\":730100200300400517,\"huge\":1e99999999999999999999999,"
                      "\"tiny\":1e-99999999999999999999999,\"zero\":0e99999999999999999999999,"
                      "\"escaped\":\"\\u0036\"}"));
    FINDS(letter, "body./id:>730100200300400516", "key.order:<730100200300400517.00000000000001",
          "body./huge:>9e99999999999999999", "body./tiny:>0", "body./tiny:<1e-99999999999999999",
          "body./zero:=0", "body./escaped:>5");
    MISSES(letter, "body./id:>730100200300400517", "body./id:<=730100200300400516",
           "body./huge:<1e400", "body./tiny:=0");
}

static void only_what_spells_a_number_is_compared(void **state)
{
    Letter *letter =
        sample_with_body(*state, BYTES("{\"a\":null,\"b\":true,\"c\":[7],\"d\":1.50}"));
    add_header(*state, letter, "n", HEADER__VALUE_INT8)->int32 = 1;
    add_header(*state, letter, "n", HEADER__VALUE_INT8)->int32 = 9;
    FINDS(letter, "body./b:~TRUE", "body./c:~*7*", "body./d:~*.50", "header.n:<2", "header.n:>8");
    MISSES(letter, "body./a:<=0", "body./a:~*", "body./b:>0", "body./c:>0", "body./x:<1",
           "body./x:~*", "header.n:2..8", "header.x:~*", "label.x:~*");
}

static void names_and_ids_take_patterns_and_a_code_is_compared(void **state)
{
    Letter *letter = sample_letter(*state);
    letter->failure->code = BYTES("503");
    FINDS(letter, "queue:~ORDER.*", "broker:~Rabbit", "type:~*socket*", "message-id:~id:*",
          "correlation-id:~C-*", "code:>=500", "code:500..599", "code:5*");
    MISSES(letter, "queue:~order", "consumer:~a*", "code:<500", "message-id:<1@host>", "status=500",
           "<init>", "a->b", "wait...", "body:<a>500");
}

static void mentions_looks_everywhere_that_a_sender_writes(void **state)
{
    static const char *const places[] = {"id",   "correlation", "key",         "body",
                                         "type", "error",       "routing-key", "h.to"};
    for (size_t i = 0; i < G_N_ELEMENTS(places); i++) {
        Letter *letter =
            short_letter(*state, arena_printf(*state, "%s=<Änn@Example.com>", places[i]));
        FINDS(letter, "mentions:änn@example.COM", "mentions:bob,ÄNN");
        MISSES(letter, "mentions:ann@example.com");
    }
    Letter *letter = sample_letter(*state);
    letter->reported_message = short_letter(*state, "body=reported")->message;
    add_header(*state, letter, "customer", HEADER__VALUE_INT64)->int64 = 730100200;
    Death *death = PROTO_NEW(*state, death);
    ARENA_APPEND(*state, death->routing_keys, death->n_routing_keys, BYTES("user.bob"));
    ARENA_APPEND(*state, letter->deaths, letter->n_deaths, death);
    FINDS(letter, "mentions:reported", "mentions:730100200", "mentions:customer", "mentions:2.4.1",
          "mentions:gateway", "mentions:e42", "mentions:4BF92F", "mentions:user.bob");
    MISSES(letter, "mentions:rabbit", "mentions:019a4912", "mentions:version2");
    MISSES(letter_new(*state), "mentions:a");
}

static void mentions_sees_through_json_escapes(void **state)
{
    const Bytes bodies[] = {
        BYTES("{\"to\":\"\\u00c4nn\\u0040a\\/b \\ud83d\\ude00\"}"),
        BYTES("{\"cut short\":\"\\u00C4nn@a\\/b \\ud83d\\ude00\\ud83d\\ude0"),
        BYTES("{\"envelope\":\"{\\\"to\\\":\\\"\\\\u00c4nn@a\\\\/b 😀\\\"}\"}"),
        BYTES("\xff\0\\x \\u12 Änn@a\\/b 😀\\"),
    };
    for (size_t i = 0; i < G_N_ELEMENTS(bodies); i++) {
        FINDS(sample_with_body(*state, bodies[i]), "mentions:\"änn@A/B 😀\"");
        /* The last is binary. */
        EXPECT(sample_with_body(*state, bodies[i]), i < 3 ? TRUTH_NO : TRUTH_UNKNOWN,
               "mentions:änn@a/c");
    }
}

static void a_letter_with_nothing_in_it_is_safe(void **state)
{
    Letter *letter = letter_new(*state);
    FINDS(letter, "queue:\"\"", "reason:unknown", "type:*", "replays:0");
    MISSES(letter, "a", "body:a", "body./a:1", "header.a:1", "has:header.a", "key.tag:a",
           "key.order:1", "message-id:a", "correlation-id:a", "job:" SAMPLE_JOB_ID,
           "received-since:1h");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(every_term_must_hold),
        ARENA_TEST(ids_match_whole_in_either_case),
        ARENA_TEST(origin_and_failure_match_whole_or_by_pattern),
        ARENA_TEST(a_consumer_matches_as_a_queue_does),
        ARENA_TEST(reasons_and_states_are_spelt_in_any_usual_way),
        ARENA_TEST(replays_are_compared_as_numbers),
        ARENA_TEST(a_range_of_time_excludes_only_its_end),
        ARENA_TEST(a_failure_is_no_later_than_its_receipt),
        ARENA_TEST(words_are_found_in_the_type_and_the_text),
        ARENA_TEST(case_is_ignored_in_any_script),
        ARENA_TEST(nul_and_bad_bytes_hide_nothing),
        ARENA_TEST(a_binary_body_is_unknown_but_for_its_bytes),
        ARENA_TEST(json_numbers_are_exact),
        ARENA_TEST(json_values_match_as_they_are_typed),
        ARENA_TEST(any_of_repeated_headers_matches_and_the_last_is_the_key),
        ARENA_TEST(typed_headers_match_as_they_are_shown),
        ARENA_TEST(a_numeric_header_equals_any_spelling_of_its_number),
        ARENA_TEST(every_kind_of_field_takes_every_operator),
        ARENA_TEST(comparisons_lose_no_digit),
        ARENA_TEST(only_what_spells_a_number_is_compared),
        ARENA_TEST(names_and_ids_take_patterns_and_a_code_is_compared),
        ARENA_TEST(mentions_looks_everywhere_that_a_sender_writes),
        ARENA_TEST(mentions_sees_through_json_escapes),
        ARENA_TEST(a_letter_with_nothing_in_it_is_safe),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
