/* broker/pulsar/dialects_test.c: origins from what each client writes, and reports that pair. */
#include "broker/pulsar/dialects.h"

#include "broker/pulsar/pulsar.h"
#include "letter/identity/agreement.h"
#include "letter/identity/pairing.h"
#include "letter/pulsar.h"
#include "support/dead_letter.h"
#include "support/short_letter.h"
#include "support/test.h"

#define IN "persistent://public/default/"
#define REAL(topic) "{'own':'1','REAL_TOPIC':'" IN topic "'"
#define ID(text) ",'ORIGIN_MESSAGE_ID':'" text "'"

static const char *describe(Arena *arena, const Letter *letter)
{
    const Origin *origin = letter->origin;
    return arena_printf(arena, "%s %s %d %.*s", letter->source->dialect, origin->queue,
                        origin->partition_value_case ? origin->partition : -1,
                        BYTES_FORMAT(origin->consumer));
}

static void each_client_tells_the_topic_the_partition_and_the_subscription(void **state)
{
    static const struct {
        TestDeadLetter dead;
        const char *read;
    } rows[] = {
        {{IN "dead", .headers = REAL("pay") ID("8:0:2") ",'REAL_SUBSCRIPTION':'ledger'}"},
         "pulsar-java " IN "pay 2 ledger"},
        {{IN "pay-led-ger-DLQ", .headers = REAL("pay") ID("(4,0,-1,-1)") "}",
          .existing = IN "pay-led-ger"},
         "pulsar-python " IN "pay -1 led-ger"},
        {{IN "pay-partition-1-ledger-DLQ", .headers = REAL("pay-partition-1") ID("(4,0,1,3)") "}"},
         "pulsar-python " IN "pay 1 ledger"},
        {{IN "dead", .headers = REAL("pay-partition-3") ",'ORIGIN_MESSAGE_IDY_TIME':'4:0:3'}"},
         "pulsar-go " IN "pay 3 "},
        {{IN "pay-ledger-DLQ", .headers = REAL("pay") ",'RECONSUMETIMES':'4','DELAY_TIME':'1000'}"},
         "pulsar-retry " IN "pay -1 ledger"},
        {{IN "payments-ledger-DLQ", .headers = REAL("pay") "}"}, "pulsar-go " IN "pay -1 "},
        {{IN "dead", .headers = REAL("by-partition-key") "}"},
         "pulsar-go " IN "by-partition-key -1 "},
        {{IN "ship-post-DLQ", .headers = REAL("pay-partition-1") ",'REAL_SUBSCRIPTION':'ledger'}",
          .known_origin = "ship"},
         "pulsar-java " IN "ship -1 post"},
        {{IN "pay-ledger-DLQ", .headers = "{'own':'1'}"}, "  -1 "},
        {{IN "dead", .headers = "{'own':'1','from':'pay'}",
          .dialects = "dialects: {ours: {when: header.from, origin: header.from, strip: [from]}}"},
         "ours " IN "pay -1 "},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        const TestDeadLetter *dead = &rows[i].dead;
        assert_string_equal(describe(*state, test_drain(*state, &pulsar_driver, dead)),
                            rows[i].read);
        assert_string_equal(test_headers_text(*state, test_replay(*state, &pulsar_driver, dead)),
                            "own=1");
    }
}

static void ids_are_read_as_the_clients_print_them(void **state)
{
    static const char *const rows[][2] = {
        {"7:12:-1", "7 12 -1 -1"},
        {"7:12:0:3", "7 12 0 3"},
        {"(7,12,2,-1)", "7 12 2 -1"},
        {"7:10:0;7:12:0", "7 12 0 -1"},
        {"(7,10,-1,-1)->(7,12,-1,-1)", "7 12 -1 -1"},
        {"", ""},
        {"12:30", ""},
        {"7:12:0:3:1", ""},
        {"7:12:-", ""},
        {"(7,12,0,3", ""},
        {"-1:-1:-1", ""},
        {"order-7", ""},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        PulsarId id;
        assert_string_equal(pulsar_id_parse(bytes_of_string(rows[i][0]), &id)
                                ? arena_printf(*state, "%d %d %d %d", (int)id.ledger, (int)id.entry,
                                               (int)id.partition, (int)id.batch_index)
                                : "",
                            rows[i][1]);
    }
}

static void a_report_agrees_with_its_own_dead_letter_however_it_names_things(void **state)
{
    static const struct {
        const char *report;
        Agreement agreement;
    } rows[] = {
        {"queue=pay id=8:5:2:1", AGREEMENT_FULL},
        {"queue=" IN "pay-partition-2 id=(8,5,2,1) consumer=ledger", AGREEMENT_FULL},
        {"queue=pay id=8:5:2", AGREEMENT_FULL},
        {"queue=pay", AGREEMENT_FULL},
        {"queue=pay id=order-7", AGREEMENT_FULL},
        {"queue=pay-ledger-RETRY id=9:0:-1 consumer=ledger", AGREEMENT_FULL},
        {"queue=again id=9:0:0 h.REAL_TOPIC=pay h.RECONSUMETIMES=1 h.ORIGIN_MESSAGE_ID=8:5:2:1",
         AGREEMENT_FULL},
        {"queue=pay id=8:5:2:0", AGREEMENT_NONE},
        {"queue=pay id=8:6:2:1", AGREEMENT_NONE},
        {"queue=pay-partition-1", AGREEMENT_NONE},
        {"queue=pay consumer=mail", AGREEMENT_UNSURE},
    };
    const TestDeadLetter dead = {
        IN "pay-ledger-DLQ",
        .headers = "{'REAL_TOPIC':'pay','RECONSUMETIMES':'2'" ID("8:5:2:1") "}", .body = "10"};
    Letter *drained = test_drain(*state, &pulsar_driver, &dead);
    drained->message->pulsar = PROTO_NEW(*state, pulsar_properties);
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        Letter *report =
            short_letter(*state, arena_printf(*state, "broker=broker %s", rows[i].report));
        pulsar_complete_report(*state, report);
        assert_row(i, letters_agree(report, drained), rows[i].agreement);
        int64_t tag = pair_tag_of(report);
        assert_true(rows[i].agreement == AGREEMENT_NONE || tag == 0 || tag == pair_tag_of(drained));
    }
}

static void a_key_comes_back_in_the_spelling_that_it_had(void **state)
{
    static const char *const rows[][2] = {
        {"a2V5", "key"}, {"", ""}, {"aw", "aw"}, {"ax==", "ax=="}, {"no base64", "no base64"}};
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        Message *message = PROTO_NEW(*state, message);
        message->pulsar = PROTO_NEW(*state, pulsar_properties);
        pulsar_key_set(*state, message, bytes_of_string(rows[i][0]), true);
        assert_bytes(message->key, bytes_of_string(rows[i][1]));
        assert_bytes(pulsar_key_text(*state, message), bytes_of_string(rows[i][0]));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(each_client_tells_the_topic_the_partition_and_the_subscription),
        ARENA_TEST(ids_are_read_as_the_clients_print_them),
        ARENA_TEST(a_report_agrees_with_its_own_dead_letter_however_it_names_things),
        ARENA_TEST(a_key_comes_back_in_the_spelling_that_it_had),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
