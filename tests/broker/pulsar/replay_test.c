/* broker/pulsar/replay_test.c: versions, statistics, and what each answer to a send means. */
#include "broker/pulsar/replay/stats.h"
#include "broker/pulsar/replay/version_choice.h"
#include "broker/pulsar/replay/wave.h"
#include "letter/pulsar.h"
#include "support/body_format.h"
#include "support/short_letter.h"
#include "support/test.h"

#include <string.h>

/* An Avro record with a long for each letter of `fields`. Other characters only change its text. */
static PulsarVersion version_with(Arena *arena, const char *fields, GPtrArray *schemas)
{
    g_autoptr(GString) list = g_string_new(NULL);
    for (const char *name = fields; g_ascii_isalpha(*name); name++)
        g_string_append_printf(list, "%s{'name':'%c','type':'long'}", list->len ? "," : "", *name);
    PulsarSchema *source = PROTO_NEW(arena, pulsar_schema);
    source->type = PULSAR_SCHEMA_TYPE__PULSAR_SCHEMA_TYPE_AVRO;
    source->data = bytes_of_string(with_double_quotes(
        arena, arena_printf(arena, "{'type':'record','name':'R','doc':'%s','fields':[%s]}", fields,
                            list->str)));
    PulsarVersion version = {bytes_copy(arena, bytes_of_string(fields)), .source = source};
    Error err;
    assert_ok(schema_compile(pulsar_body_schema(arena, source), &version.schema, &err));
    g_ptr_array_add(schemas, version.schema);
    return version;
}

static void release(void *schema)
{
    schema_release(schema);
}

static void a_message_gets_a_version_only_on_evidence(void **state)
{
    static const struct {
        const char *versions; /* The latest first. */
        const char *own;
        size_t body_fields;
        bool is_origin;
        const char *chosen;
    } rows[] = {
        {"ab a", "a", 1, true, "a"},    {"b a", "a", 1, true, "a"},    {"ab a", "ab", 1, true, "a"},
        {"ab a", "ab", 3, true, "ab"},  {"b a2", "a", 1, false, "a2"}, {"ab a", NULL, 1, true, "a"},
        {"a2 a", NULL, 1, false, "a2"}, {"b a", NULL, 1, true, ""},    {"ab a", NULL, 3, true, ""},
        {"b", "a", 1, true, "b"},       {"b", "a", 1, false, ""},      {"ab", "a", 1, true, ""},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autoptr(GPtrArray) schemas = g_ptr_array_new_with_free_func(release);
        g_auto(GStrv) names = g_strsplit(rows[i].versions, " ", -1);
        PulsarVersions versions = {0};
        for (char **name = names; *name; name++)
            ARENA_APPEND(*state, versions.items, versions.count,
                         version_with(*state, *name, schemas));
        PulsarVersion own = version_with(*state, rows[i].own ? rows[i].own : "", schemas);

        const PulsarVersion *chosen =
            pulsar_choose_version(versions, rows[i].own ? &own : NULL,
                                  bytes_of("\2\4\6", rows[i].body_fields), rows[i].is_origin);

        assert_row(i, bytes_is(chosen ? chosen->version : BYTES(""), rows[i].chosen), true);
    }
}

static JsonValue json_of(Arena *arena, const char *text)
{
    JsonValue value;
    assert_true(json_scan(bytes_of_string(with_double_quotes(arena, text)), &value));
    return value;
}

static void statistics_tell_the_readers_and_the_depth(void **state)
{
    JsonValue stats = json_of(*state, "{'replication':{},'subscriptions':{'__compaction':{},"
                                      "'mail':{'msgBacklog':9,'consumers':[{},{}]},"
                                      "'ledger':{'msgBacklog':5,'msgBacklogNoDelayed':2}}}");
    TargetReach reach = pulsar_stats_reach(*state, stats);
    assert_int_equal(reach.reader_count, 2);
    assert_string_equal(reach.readers[0], "ledger");
    assert_null(reach.unseen_readers);

    QueueFacts all = {0};
    QueueFacts own = {0};
    pulsar_stats_facts(*state, stats, "pay", (TextList){(const char *[]){"gone"}, 1}, &all);
    pulsar_stats_facts(*state, stats, "pay", (TextList){(const char *[]){"ledger"}, 1}, &own);
    assert_true(all.depth == 9 && all.consumers == 2 && own.depth == 2 && own.consumers == 0);
    assert_non_null(strstr(all.warnings[0], "compacted"));

    stats = json_of(*state, "{'replication':{'west':{}},'subscriptions':{'ledger':{}}}");
    assert_non_null(pulsar_stats_reach(*state, stats).unseen_readers);
    assert_false(pulsar_stats_are_readable(json_of(*state, "{'subscriptions':[]}")));
}

/* 'r' is a receipt, 'd' one for a duplicate, 'n' NotAllowed, 'p' a persistence error, and 'c' a
 * wrong checksum. */
static void answer(PulsarWave *wave, const PulsarLink *link, char kind)
{
    PulsarEntryId id = PULSAR_ENTRY_ID__INIT;
    id.ledger = id.entry = kind == 'd' ? UINT64_MAX : 3;
    PulsarSendReceipt receipt = PULSAR_SEND_RECEIPT__INIT;
    receipt.id = &id;
    PulsarSendError refusal = PULSAR_SEND_ERROR__INIT;
    refusal.error = kind == 'n'   ? PULSAR_ERROR__NOT_ALLOWED
                    : kind == 'p' ? PULSAR_ERROR__PERSISTENCE
                                  : PULSAR_ERROR__CHECKSUM;
    PulsarCommand command = PULSAR_COMMAND__INIT;
    command.type =
        strchr("rd", kind) ? PULSAR_COMMAND__TYPE__SEND_RECEIPT : PULSAR_COMMAND__TYPE__SEND_ERROR;
    command.send_receipt = &receipt;
    command.send_error = &refusal;
    pulsar_wave_hear(wave, link, &command);
}

static void only_a_receipt_for_every_chunk_confirms(void **state)
{
    static const struct {
        size_t body_bytes;
        size_t key_bytes;
        const char *metadata_bytes;
        const char *answers;
        Outcome outcome;
    } rows[] = {
        {1, 1, "", "r", OUTCOME_CONFIRMED},    {1, 1, "", "", OUTCOME_IN_DOUBT},
        {1, 1, "", "d", OUTCOME_FAILED},       {1, 1, "", "n", OUTCOME_FAILED},
        {1, 1, "", "p", OUTCOME_IN_DOUBT},     {1, 1, "", "c", OUTCOME_UNSENT},
        {400, 1, "", "rr", OUTCOME_CONFIRMED}, {400, 1, "", "r", OUTCOME_IN_DOUBT},
        {400, 1, "", "pr", OUTCOME_IN_DOUBT},  {400, 1, "", "np", OUTCOME_FAILED},
        {1, 400, "", "", OUTCOME_FAILED},      {1, 1, "damaged", "r", OUTCOME_UNSENT},
    };
    uint8_t noise[400];
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (size_t i = 0; i < sizeof noise; i++)
        noise[i] = (uint8_t)g_rand_int(random);
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        Message *message = short_letter(*state, "")->message;
        message_set_body(message, bytes_of(noise, rows[i].body_bytes));
        message_set_key(message, bytes_of(noise, rows[i].key_bytes));
        message->pulsar = PROTO_NEW(*state, pulsar_properties);
        message->pulsar->metadata_bytes = bytes_of_string(rows[i].metadata_bytes);
        g_autoptr(GString) outbox = g_string_new(NULL);
        PulsarLink link = {.outbox = outbox, .message_bytes_max = 350};
        PulsarProducer producer = {&link, .name = "standalone-0-1"};
        Publication publication = {.message = message};
        PulsarWave *wave = pulsar_wave_new(*state);
        PulsarOutgoing outgoing;
        Error err;

        if (pulsar_outgoing_of(*state, &publication, BYTES(""), &outgoing, &err))
            pulsar_wave_add(wave, &publication, &producer, outgoing);
        for (const char *kind = rows[i].answers; *kind; kind++)
            answer(wave, &link, *kind);

        assert_row(i, publication.outcome, rows[i].outcome);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(a_message_gets_a_version_only_on_evidence),
        ARENA_TEST(statistics_tell_the_readers_and_the_depth),
        ARENA_TEST(only_a_receipt_for_every_chunk_confirms),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
