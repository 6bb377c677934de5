/* broker/dialects/description_test.c: what each key of a description reads, and does to a replay.
 */
#include "base/clock.h"
#include "broker/dialects/replay.h"
#include "broker/kafka/kafka.h"
#include "broker/rabbitmq/rabbitmq.h"
#include "config/sections.h"
#include "letter/identity/identity.h"
#include "letter/query/query.h"
#include "support/dead_letter.h"
#include "support/manual.h"
#include "support/test.h"

#include <string.h>

#define OWN(keys) "dialects: {own: {" keys "}}"
#define MARK                                                                                       \
    "letter=0193a000-0000-7000-8000-000000000001;job=0193a000-0000-7000-8000-000000000002;count=2"

static void assert_text(Bytes actual, const char *expected)
{
    assert_bytes(actual, bytes_of_string(expected));
}

static void a_table_and_json_text_are_read_alike(void **state)
{
    static const char *const headers[] = {"{'oops':{'from':'orders'},'own':1}",
                                          "{'oops':'{\\'from\\':\\'orders\\'}','own':1}"};
    const BrokerDriver *drivers[] = {&rabbitmq_driver, &kafka_driver};
    for (size_t i = 0; i < G_N_ELEMENTS(headers); i++) {
        const TestDeadLetter dead = {
            "dead", headers[i], "{'why':{'class':'Late','text':'too late'}}",
            .dialects = OWN("when: header.oops, origin: header.oops./from, type: body./why/class, "
                            "text: body./why/text, strip: [oops]")};
        const Letter *letter = test_drain(*state, drivers[i], &dead);

        assert_string_equal(letter->source->dialect, "own");
        assert_string_equal(letter->origin->queue, "orders");
        assert_int_equal(letter->failure->reason, REASON__REASON_ERROR);
        assert_text(letter->failure->type, "Late");
        assert_text(letter->failure->text, "too late");
        assert_string_equal(test_headers_text(*state, test_replay(*state, drivers[i], &dead)),
                            "own=1");
    }
}

static void what_half_fits_is_stored_with_what_could_be_read(void **state)
{
    static const char *const headers[] = {"{'oops':null}", "{'oops':'{'}", "{'oops':[1]}",
                                          "{'oops':{'from':{}}}",
                                          "{'oops':{'from':'a\\u0000b','at':'soon','n':-1}}"};
    for (size_t i = 0; i < G_N_ELEMENTS(headers); i++) {
        const TestDeadLetter dead = {
            "dead", headers[i], "{'text':'no'}",
            .dialects = OWN("when: header.oops, origin: header.oops./from, time: header.oops./at, "
                            "attempts: header.oops./n, type: body./type, text: body./text")};
        const Letter *letter = test_drain(*state, &rabbitmq_driver, &dead);

        assert_string_equal(letter->origin->queue, "");
        assert_null(letter->failure->time);
        assert_text(letter->failure->text, "no");
    }
}

static void a_pick_finds_decodes_and_cuts(void **state)
{
    static const char *const rows[][3] = {
        {"[header.none, header.empty, header.a]", "'empty':'','a':7", "7"},
        {"header.a./1/b", "'a':[{},{'b':'x'}]", "x"},
        {"header.a./-/b", "'a':[{'b':'x'},{'b':'y'}]", "y"},
        {"header.a./-/b", "'a':'[{\\'b\\':1},{\\'b\\':2.50}]'", "2.50"},
        {"header.a./-", "'a':'[]'", ""},
        {"header.a./b/c", "'a':{'b':'{\\'c\\':true}'}", "true"},
        {"header.a./b~1c", "'a':{'b/c':'x'}", "x"},
        {"header.a", "'a':'old','a':'new'", "new"},
        {"{from: header.a, oldest: true}", "'a':'old','a':'new'", "old"},
        {"{from: header.a, match: '*: {}; *'}", "'a':'T: b: c; d; e'", "b: c"},
        {"{from: header.a, match: '{}_x'}", "'a':'a_x_x'", "a_x"},
        {"{from: header.a, match: '{}_long_end'}", "'a':'a'", ""},
        {"{from: header.a, match: 'b{}'}", "'a':'abc'", ""},
        {"{from: header.a, match: 'a*'}", "'a':'abc'", "abc"},
        {"{from: header.a, as: address}", "'a':'amqp://h/v/my%20q?x=/y'", "my q"},
        {"{from: header.a, as: base64}", "'a':'aGk='", "hi"},
        {"{from: header.a, as: big_endian}", "'a':'\\u0000\\u0000\\u0001\\u0001'", "257"},
        {"[{value: x, when: header.b}, {value: y, unless: header.b}]", "'a':1", "y"},
        {"{value: x, when: {from: header.a, empty: true}}", "'a':''", "x"},
        {"{value: x, when: {from: header.a, empty: true}}", "'a':'b'", ""},
        {"dead_letter_queue", "'a':1", "dead"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        const TestDeadLetter dead = {
            "dead", arena_printf(*state, "{%s}", rows[i][1]),
            .dialects = arena_printf(*state, OWN("when: header.a, text: %s"), rows[i][0])};
        assert_text(test_drain(*state, &rabbitmq_driver, &dead)->failure->text, rows[i][2]);
    }
}

static void times_are_read_as_frameworks_write_them(G_GNUC_UNUSED void **state)
{
    const int64_t at_us = INT64_C(1793700000) * SECOND_US;
    const struct {
        const char *text;
        int64_t time_us;
    } rows[] = {
        {"2026-11-03T10:00:00Z", at_us},
        {"2026-11-03 11:00:00 +0100", at_us},
        {"2026-11-03 10:00:00:123456 Z", at_us + 123456},
        {"1793700000", at_us},
        {"1793700000.25", at_us + 250000},
        {"1793700000123", at_us + 123000},
        {"1793700000123456", at_us + 123456},
        {"0", 0},
        {"-1", 0},
        {"soon", 0},
        {"99999999999999999999", 0},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        int64_t time_us = 0;
        assert_row(i, dialect_parse_time(bytes_of_string(rows[i].text), &time_us) ? time_us : 0,
                   rows[i].time_us);
    }
}

static void a_replay_removes_and_resets_only_what_is_named(void **state)
{
    static const char *const rows[][3] = {
        {"strip: [b*]", "'b':{'c':1},'bb':2,'c':3", "a=1 c=3"},
        {"strip: [b./c]", "'b':{'c':{'d':1},'e':2}", "a=1 b= .e=2"},
        {"strip: [header.b./*/n]", "'b':[{'n':1,'m':2},{'n':3}]", "a=1 b= .= ..m=2 .="},
        {"strip: [b./c]", "'b':'{ \\'c\\': 1, \\'d\\': 1.50 }'", "a=1 b={ 'd': 1.50 }"},
        {"strip: [b./d]", "'b':'{\\'c\\':1, \\'d\\':2}'", "a=1 b={'c':1}"},
        {"strip: [b./*]", "'b':'[1,2]'", "a=1 b=[]"},
        {"strip: [b./c]", "'b':'not JSON'", "a=1 b=not JSON"},
        {"reset: [b./n, c, missing]", "'b':{'n':2,'m':2},'c':'12'", "a=1 b= .n=0 .m=2 c=0"},
        {"reset: {field: b./*/n, to: 1}", "'b':'[{\\'n\\':3},{\\'n\\':\\'4\\'}]'",
         "a=1 b=[{'n':1},{'n':'1'}]"},
        {"reset: [b, c]", "'b':'many','c':{'d':1}", "a=1 b=many c= .d=1"},
        {"unless: header.b, strip: [b], strip_always: [c]", "'b':1,'c':1", "a=1 b=1"},
        {"brokers: [kafka], strip: [b]", "'b':1", "a=1 b=1"},
        {"type: header.a", "'MT-Reason':'fault','MT-Fault-Address':'x'", "a=1 MT-Fault-Address=x"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        const TestDeadLetter dead = {
            "dead", arena_printf(*state, "{'a':1,%s}", rows[i][1]),
            .dialects = arena_printf(*state, OWN("when: header.a, %s"), rows[i][0])};
        assert_string_equal(test_headers_text(*state, test_replay(*state, &rabbitmq_driver, &dead)),
                            rows[i][2]);
    }
}

/* Any mix of members keeps its order and stays JSON, whichever of them are removed. */
static void stripping_inside_json_leaves_exactly_the_other_members(void **state)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(20);
    for (int round = 0; round < 200; round++) {
        g_autoptr(GString) all = g_string_new("");
        g_autoptr(GString) kept = g_string_new("");
        for (int i = g_rand_int_range(random, 0, 6); i > 0; i--) {
            bool is_kept = g_rand_boolean(random);
            g_string_append_printf(all, "%s\\'%c%d\\':[%d]", all->len ? "," : "",
                                   is_kept ? 'k' : 'x', i, i);
            if (is_kept)
                g_string_append_printf(kept, "%s'k%d':[%d]", kept->len ? "," : "", i, i);
        }
        const TestDeadLetter dead = {"dead", arena_printf(*state, "{'a':'{%s}'}", all->str),
                                     .dialects = OWN("when: header.a, strip: [a./x*]")};
        assert_string_equal(test_headers_text(*state, test_replay(*state, &kafka_driver, &dead)),
                            arena_printf(*state, "a={%s}", kept->str));
    }
}

static const char envelope[] = OWN(
    "when: header.wrapped, origin: body./queue, exchange: body./exchange, routing_key: body./key, "
    "reset: [tries], counters: body./n, deadline: [body./until, body./none], "
    "unwrap: {body: body./message, headers: body./headers, type: body./type, priority: "
    "body./priority}");

static void an_envelope_is_stored_whole_and_replayed_as_what_it_holds(void **state)
{
    const TestDeadLetter dead = {
        "dead", "{'wrapped':1}",
        "{'queue':'pick','exchange':'depot','key':'bin','message':'{\\'n\\':3,\\'until\\':1}','"
        "type':'Pick','priority':4,"
        "'headers':{'tries':3,'CC':['other'],'t':{'a':'b'},'x-dlo-replay':'" MARK "'}}",
        .dialects = envelope};
    const Letter *letter = test_drain(*state, &rabbitmq_driver, &dead);
    const Message *sent = test_replay(*state, &rabbitmq_driver, &dead);

    assert_string_equal(test_headers_text(*state, letter->message), "wrapped=1");
    assert_string_equal(letter->origin->exchange, "depot");
    assert_text(letter->origin->routing_key, "bin");
    assert_int_equal(lineage_of(letter).mark.count, 2);
    assert_text(sent->body, "{\"n\":3,\"until\":1}");
    assert_text(sent->type, "Pick");
    assert_int_equal(sent->priority, 4);
    assert_string_equal(test_headers_text(*state, sent), "tries=0 t= .a=b x-dlo-replay=" MARK);

    DialectList own;
    Error err;
    assert_ok(config_dialects_parse(*state, "dlo.yaml", bytes_of_string(envelope), &own, &err));
    ReplayNotes notes = dialects_replay_notes(*state, own, BROKER_RABBITMQ, letter);
    assert_true(notes.counters.count == 1 && notes.deadlines.count == 1);
    assert_string_equal(notes.deadlines.items[0].text, "body./until");
}

static void an_envelope_without_its_message_is_not_replayed_as_an_empty_one(void **state)
{
    const TestDeadLetter dead = {"dead", "{'wrapped':1}", "{'queue':'pick'}", .dialects = envelope};

    assert_text(test_replay(*state, &rabbitmq_driver, &dead)->body, "{\"queue\":\"pick\"}");
}

static void an_own_dialect_completes_or_replaces_a_built_in_one(void **state)
{
    static const char *const rows[][3] = {
        {OWN("when: header.why, text: header.why"), "pay", "own"},
        {OWN("when: header.why, origin: header.from"), "pay", "built in"},
        {"dialects: {nservicebus: {when: header.why, text: header.why}}", "", "own"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        const TestDeadLetter dead = {"dead",
                                     "{'why':'own','from':'pay','NServiceBus.FailedQ':'pay','"
                                     "NServiceBus.ExceptionInfo.Message':'built in'}",
                                     .dialects = rows[i][0]};
        const Letter *letter = test_drain(*state, &rabbitmq_driver, &dead);
        assert_string_equal(letter->origin->queue, rows[i][1]);
        assert_text(letter->failure->text, rows[i][2]);
    }
}

static void a_mistake_is_refused_with_its_file_line_and_key(void **state)
{
    static const char *const rows[][2] = {
        {"orign: header.a",
         "dlo.yaml:4: dialects.own.orign: unknown key; did you mean \"origin\"?"},
        {"origin: dead_leter_queue",
         "dlo.yaml:4: dialects.own.origin: unknown place; did you mean \"dead_letter_queue\"?"},
        {"origin: queue", "dlo.yaml:4: dialects.own.origin: write header.NAME, "},
        {"origin: label.a", "dlo.yaml:4: dialects.own.origin: a drained message has no labels"},
        {"text: [header.a, body.why]", "dlo.yaml:4: dialects.own.text[1]: "},
        {"text: header.a./~2", "dlo.yaml:4: dialects.own.text: "},
        {"text: {match: a}", "dlo.yaml:4: dialects.own.text: give either `from` or `value`"},
        {"text: {from: body, match: '{}{}'}",
         "dlo.yaml:4: dialects.own.text.match: a pattern keeps one part"},
        {"text: {from: body, as: hex}", "dlo.yaml:4: dialects.own.text.as: "},
        {"reason: expird",
         "dlo.yaml:4: dialects.own.reason: unknown reason; did you mean \"expired\"?"},
        {"strip: [body./tries]",
         "dlo.yaml:4: dialects.own.strip[0]: a replay changes no body unasked"},
        {"text: php./~2", "dlo.yaml:4: dialects.own.text: "},
        {"reset: [php./tries]", "dlo.yaml:4: dialects.own.reset[0]: a PHP value cannot be reset"},
        {"strip: a, b", "dlo.yaml:4: dialects.own.strip: write several as [a, b]"},
        {"counters: body",
         "dlo.yaml:4: dialects.own.counters: write header.NAME or body./json/pointer"},
        {"brokers: [rabbit]", "dlo.yaml:4: dialects.own.brokers[0]: "},
        {"unwrap: {type: header.a, bdy: header.b}",
         "dlo.yaml:4: dialects.own.unwrap.bdy: unknown key"},
        {"strip: [a]\n  other: {strip: [a]}", "dlo.yaml:5: dialects.other: `when` is missing"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        const char *text =
            arena_printf(*state, "dialects:\n  own:\n    when: header.a\n    %s\n", rows[i][0]);
        DialectList list;
        Error err;
        assert_false(config_dialects_parse(*state, "dlo.yaml", bytes_of_string(text), &list, &err));
        if (!g_str_has_prefix(err.message, rows[i][1]))
            fail_msg("row %zu: %s", i, err.message);
    }
}

static void a_callers_text_reads_no_file(void **state)
{
    const TestDeadLetter dead = {
        "dead", "{'a':1}", .dialects = OWN("when: header.a, text: {value: '${file:absent}'}")};

    assert_text(test_drain(*state, &rabbitmq_driver, &dead)->failure->text, "${file:absent}");
}

static void queries_spell_a_place_inside_a_header_as_dialects_do(void **state)
{
    const TestDeadLetter dead = {"dead", .headers = "{'t':{'n':2},'j':'{\\'n\\':3}','a./b':4}"};
    const Letter *letter = test_drain(*state, &rabbitmq_driver, &dead);
    static const char *const queries[] = {"header.t./n:2",   "header.j./n:>2",   "header.a./b:4",
                                          "has:header.j./n", "-has:header.t./m", "-header.t./n:3"};
    for (size_t i = 0; i < G_N_ELEMENTS(queries); i++) {
        Query *query = NULL;
        Error err;
        assert_ok(query_parse(*state, queries[i], NULL, 0, &query, &err));
        assert_row(i, query_matches(query, letter), true);
    }
}

static void the_manual_names_every_key_and_its_examples_load(void **state)
{
    const char *page = manual_page(*state, "reference/dialects.md");
    const char **examples = manual_blocks(*state, page, "yaml");
    for (size_t i = 0; examples[i]; i++) {
        DialectList list;
        Error err;
        assert_ok(
            config_dialects_parse(*state, "dlo.yaml", bytes_of_string(examples[i]), &list, &err));
        assert_int_not_equal(list.count, 0);
    }
    for (const Setting *key = dialects_section.settings; key->key; key++) {
        if (!strstr(page, arena_printf(*state, "`%s`", key->key)))
            fail_msg("%s", key->key);
        for (const Setting *inner = key->section ? key->section->settings : NULL;
             inner && inner->key; inner++)
            if (!strstr(page, arena_printf(*state, "`%s`", inner->key)))
                fail_msg("%s.%s", key->key, inner->key);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(a_table_and_json_text_are_read_alike),
        ARENA_TEST(what_half_fits_is_stored_with_what_could_be_read),
        ARENA_TEST(a_pick_finds_decodes_and_cuts),
        ARENA_TEST(times_are_read_as_frameworks_write_them),
        ARENA_TEST(a_replay_removes_and_resets_only_what_is_named),
        ARENA_TEST(stripping_inside_json_leaves_exactly_the_other_members),
        ARENA_TEST(an_envelope_is_stored_whole_and_replayed_as_what_it_holds),
        ARENA_TEST(an_envelope_without_its_message_is_not_replayed_as_an_empty_one),
        ARENA_TEST(an_own_dialect_completes_or_replaces_a_built_in_one),
        ARENA_TEST(a_mistake_is_refused_with_its_file_line_and_key),
        ARENA_TEST(a_callers_text_reads_no_file),
        ARENA_TEST(queries_spell_a_place_inside_a_header_as_dialects_do),
        ARENA_TEST(the_manual_names_every_key_and_its_examples_load),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
