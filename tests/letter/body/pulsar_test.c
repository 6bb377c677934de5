/* letter/body/pulsar_test.c: bodies that have a schema from Pulsar's registry. */
#include "letter/pulsar.h"

#include "letter/body/patch.h"
#include "support/body_format.h"
#include "support/test.h"

#include <string.h>

#define TYPE(name) PULSAR_SCHEMA_TYPE__PULSAR_SCHEMA_TYPE_##name
#define ORDER "{'type':'record','name':'Order','fields':[{'name':'amount','type':'long'}]}"

/* `properties` are "NAME=VALUE", between spaces. */
static Letter *letter_with(Arena *arena, PulsarSchemaType type, Bytes data, const char *properties,
                           Bytes body)
{
    PulsarSchema *schema = PROTO_NEW(arena, pulsar_schema);
    schema->type = type;
    schema->data = data;
    char *rest = arena_strdup(arena, properties);
    for (char *name; (name = strtok_r(rest, "= ", &rest));) {
        PulsarSchemaProperty *property = PROTO_NEW(arena, pulsar_schema_property);
        property->name = bytes_of_string(name);
        property->value = bytes_of_string(strtok_r(rest, "= ", &rest));
        ARENA_APPEND(arena, schema->properties, schema->n_properties, property);
    }
    Letter *letter = letter_new(arena);
    letter->body_schema = pulsar_body_schema(arena, schema);
    letter->message = PROTO_NEW(arena, message);
    message_set_body(letter->message, body);
    return letter;
}

/* Its text, or why it is undecoded. */
static const char *reading_of(Arena *arena, const Letter *letter)
{
    g_auto(BodyView) view = {.letter = letter};
    const char *problem = body_view_decode(&view)->problem;
    return g_strdelimit(
        bytes_to_text(arena, problem ? bytes_of_string(problem) : body_view_text(&view)), "\"",
        '\'');
}

static void each_type_is_read_as_java_writes_it(void **state)
{
    static const struct {
        PulsarSchemaType type;
        const char *hex;
        const char *reading;
    } rows[] = {
        {TYPE(BOOLEAN), "01", "true"},
        {TYPE(INT8), "35", "53"},
        {TYPE(INT16), "fffe", "-2"},
        {TYPE(INT64), "8000000000000000", "-9223372036854775808"},
        {TYPE(FLOAT), "bfc00000", "-1.5"},
        {TYPE(DOUBLE), "3fb999999999999a", "0.1"},
        {TYPE(TIMESTAMP), "ffffffffffffffff", "'1969-12-31T23:59:59.999Z'"},
        {TYPE(INSTANT), "000000000000003c 00000001", "'1970-01-01T00:01:00.000000001Z'"},
        {TYPE(LOCAL_DATE), "0000000000000001", "'1970-01-02'"},
        {TYPE(LOCAL_TIME), "000000003b9aca00", "'00:00:01'"},
        {TYPE(LOCAL_DATE_TIME), "0000000000000001 000000003b9aca00", "'1970-01-02T00:00:01'"},
        {TYPE(LOCAL_TIME), "ffffffffffffffff", "reading it as pulsar-primitive: it is no time"},
        {TYPE(INT32), "01", "reading it as pulsar-primitive: it has 1 bytes, and its type has 4"},
        {TYPE(STRING), "e9", "é"},
        {TYPE(AVRO), "00", "{'amount':0}"},
        {TYPE(PROTOBUF_NATIVE), "0801", "it holds no fileDescriptorSet"},
        {TYPE(KEY_VALUE), "00", "it does not hold a key's schema and a value's"},
        {TYPE(EXTERNAL), "6869", "hi"},
    };
    Bytes data = bytes_of_string(with_double_quotes(*state, ORDER));
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++)
        assert_string_equal(
            reading_of(*state, letter_with(*state, rows[i].type, data, "__charset=ISO-8859-1",
                                           from_hex(*state, rows[i].hex))),
            rows[i].reading);
}

static Letter *pair_with(Arena *arena, const char *properties, const char *hex)
{
    Bytes order = bytes_of_string(with_double_quotes(arena, ORDER));
    Bytes data = from_hex(
        arena, arena_printf(arena, "00000000 %08zx %s", order.len, bytes_to_hex(arena, order)));
    return letter_with(arena, TYPE(KEY_VALUE), data, properties, from_hex(arena, hex));
}

#define STRING_AND_AVRO "key.schema.type=STRING value.schema.type=AVRO"
#define INT_AND_JSON "key.schema.type=INT8 value.schema.type=JSON"

static void a_key_and_a_value_are_read_each_with_its_own_schema(void **state)
{
    static const char *const rows[][3] = {
        {STRING_AND_AVRO, "00000001 6b 00000001 0a", "{'key':'k','value':{'amount':5}}"},
        {STRING_AND_AVRO, "00000001 ff ffffffff", "{'key':'/w==','value':null}"},
        {INT_AND_JSON, "00000001 07 00000009 7b2261223a5b315d7d", "{'key':7,'value':{'a':[1]}}"},
        {STRING_AND_AVRO " kv.encoding.type=SEPARATED", "0a", "{'amount':5}"},
        {STRING_AND_AVRO, "00000001 6b 7fffffff 0a",
         "reading it as pulsar-key-value: it is not a key and a value with their sizes"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++)
        assert_string_equal(reading_of(*state, pair_with(*state, rows[i][0], rows[i][1])),
                            rows[i][2]);
}

static void a_patch_rewrites_only_the_half_that_it_touches(void **state)
{
    static const char *const rows[][4] = {
        {STRING_AND_AVRO, "00000001 6b 00000001 0a", REPLACE("/value/amount", "64"),
         "000000016b000000028001"},
        {INT_AND_JSON, "00000001 07 00000002 7b7d", SET("/value/a", "[1]"),
         "0000000107000000097b2261223a5b315d7d"},
        {STRING_AND_AVRO, "00000001 6b 00000001 0a", REPLACE("/key", "'x'"),
         "its key: it has no fields to patch: use a fixer"},
        {STRING_AND_AVRO, "00000001 6b 00000001 0a", REMOVE("/key"),
         "the body must keep its key and its value"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        JsonPatch *patch = NULL;
        Error err;
        char *text = with_double_quotes(*state, arena_printf(*state, "[%s]", rows[i][2]));
        assert_ok(json_patch_parse(*state, bytes_of_string(text), &patch, &err));
        g_auto(BodyView) view = {.letter = pair_with(*state, rows[i][0], rows[i][1])};
        PatchResult result = body_patch(*state, patch, &view);
        assert_string_equal(result.outcome == PATCH_CHANGED ? bytes_to_hex(*state, result.body)
                                                            : result.reason,
                            rows[i][3]);
    }
}

static void any_bytes_give_json_or_a_problem(void **state)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(25);
    for (int round = 0; round < 5000; round++) {
        g_autoptr(Arena) arena = arena_new();
        Letter *letter =
            pair_with(arena, STRING_AND_AVRO, "00000001 6b 00000001 0a 00 00 00 00 00 00");
        Bytes *body = &letter->message->body;
        letter->body_schema->pulsar->type = (PulsarSchemaType)g_rand_int_range(random, 0, 24);
        for (int changes = g_rand_int_range(random, 0, 9); changes > 0; changes--)
            body->data[g_rand_int_range(random, 0, 16)] = (uint8_t)g_rand_int(random);
        body->len = (size_t)g_rand_int_range(random, 0, 17);
        g_auto(BodyView) view = {.letter = letter};
        const DecodedBody *decoded = body_view_decode(&view);
        JsonValue root;
        assert_true(decoded->problem || !decoded->format || json_scan(decoded->fields, &root));
    }
    (void)state;
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(each_type_is_read_as_java_writes_it),
        ARENA_TEST(a_key_and_a_value_are_read_each_with_its_own_schema),
        ARENA_TEST(a_patch_rewrites_only_the_half_that_it_touches),
        ARENA_TEST(any_bytes_give_json_or_a_problem),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
