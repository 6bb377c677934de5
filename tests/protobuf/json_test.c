/* protobuf/json_test.c: the JSON mapping's spellings and refusals. */
#include "protobuf/json.h"

#include "dlo/v1/dead_letter_service.pb-c.h"
#include "google/protobuf/duration.pb-c.h"
#include "protobuf/scalar.h"
#include "support/test.h"

#include <string.h>

/* The tests write ' for ". */
static Bytes json_of(Arena *arena, const char *text)
{
    return bytes_of_string(g_strdelimit(arena_strdup(arena, text), "'", '"'));
}

static void *parse(Arena *arena, const ProtobufCMessageDescriptor *type, const char *text)
{
    Error err;
    void *message = NULL;
    assert_ok(proto_json_parse(arena, type, json_of(arena, text), &message, &err));
    return message;
}

static void assert_reads_as(Arena *arena, const char *text, const char *canonical)
{
    Letter *letter = parse(arena, &letter__descriptor, text);
    assert_bytes(proto_json_format(arena, letter, PROTO_JSON_CANONICAL), json_of(arena, canonical));
}

static const char *const canonical_letters[] = {
    "{}",
    "{'id':'a','causeId':'b','state':'STATE_DIED_AGAIN','labels':{'a':'1','':''},'archived':true}",
    "{'origin':{'partition':0,'offset':'-9223372036854775808'},'message':{'body':''}}",
    "{'message':{'body':'AP8=','key':'aw==','headers':[{},{'text':''},{'bytes':'+/+/'}]}}",
    "{'message':{'headers':[{'uint64':'18446744073709551615'},{'int32':-2147483648}]}}",
    "{'failure':{'text':'boom\\u0000tail \\u001b[2J\\u007f\\u009b\\u2028\\n\\t\\\\\\' 订单/😀'}}",
    "{'deaths':[{'time':'0001-01-01T00:00:00Z'},{'time':'9999-12-31T23:59:59.999999999Z'}]}",
    "{'deaths':[{'time':'1969-12-31T23:59:59.500Z','routingKeys':['a','']}]}",
};

static void canonical_json_comes_back_unchanged(void **state)
{
    for (size_t i = 0; i < G_N_ELEMENTS(canonical_letters); i++)
        assert_reads_as(*state, canonical_letters[i], canonical_letters[i]);
}

static void other_spellings_mean_the_same(void **state)
{
    assert_reads_as(*state, "\xef\xbb\xbf {\r\n 'cause_id' : 'b' , 'id':null, 'state':1}\r\n",
                    "{'causeId':'b','state':'STATE_OPEN'}");
    assert_reads_as(*state,
                    "{'revision':'7','replayCount':1e2,'origin':{'offset':9007199254740993}}",
                    "{'origin':{'offset':'9007199254740993'},'replayCount':100,'revision':7}");
    assert_reads_as(*state, "{'message':{'body':'-_-_AP8','key':null}}",
                    "{'message':{'body':'+/+/AP8='}}");
    assert_reads_as(*state, "{'id':'\\ud83d\\ude00\\u00e9\\/'}", "{'id':'😀é/'}");
    assert_reads_as(*state, "{'receiveTime':'2026-11-03t18:00:00.1234+08:00'}",
                    "{'receiveTime':'2026-11-03T10:00:00.123400Z'}");
}

static void the_cli_style_has_zeros_and_numbers(void **state)
{
    Death *death = parse(*state, &death__descriptor, "{'count':'3'}");
    assert_bytes(proto_json_format(*state, death, PROTO_JSON_CLI),
                 json_of(*state, "{'queue':'','reason':'REASON_UNSPECIFIED','count':3,"
                                 "'exchange':'','routingKeys':[]}"));

    Header *header = parse(*state, &header__descriptor, "{'int64':730100200300400517}");
    assert_bytes(proto_json_format(*state, header, PROTO_JSON_CLI),
                 json_of(*state, "{'name':'','depth':0,'int64':'730100200300400517'}"));
}

static void text_that_is_not_utf8_is_written_as_valid_json(void **state)
{
    Failure *failure = PROTO_NEW(*state, failure);
    failure->text = BYTES("a\xed\xa0\x80z\xe8\xae");
    assert_bytes(proto_json_format(*state, failure, PROTO_JSON_CANONICAL),
                 json_of(*state, "{'text':'a\ufffd\ufffd\ufffdz\ufffd\ufffd'}"));
}

static void durations_keep_their_sign_and_nanoseconds(void **state)
{
    const ProtobufCFieldDescriptor field = {
        .name = "wait", .type = PROTOBUF_C_TYPE_MESSAGE, .descriptor = &duration__descriptor};
    static const char *const texts[] = {"0s", "-0.500s", "90.000000001s"};
    Duration *duration = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        assert_null(proto_scalar_parse(*state, &field, bytes_of_string(texts[i]), &duration));
        assert_bytes(proto_json_format(*state, duration, PROTO_JSON_CANONICAL),
                     json_of(*state, arena_printf(*state, "'%s'", texts[i])));
    }
    assert_non_null(proto_scalar_parse(*state, &field, BYTES("5m"), &duration));
}

static void a_mistake_is_named_by_its_path(void **state)
{
    static const char *const cases[][2] = {
        {"", "the JSON must be an object"},
        {"{} {}", "the JSON is malformed at byte 4: expected nothing after the object"},
        {"{'id':'a',}", "the JSON is malformed at byte 11: expected a name in double quotes"},
        {"{'origin':{'queue':'q'", "origin is cut short at byte 23: expected ',' or '}'"},
        {"{'origin':{'qeue':'q'}}", "origin has an unknown field 'qeue'"},
        {"{'causeId':'a','cause_id':'b'}", "the JSON has more than one field 'cause_id'"},
        {"{'origin':{'queue':7}}", "origin.queue must be a string"},
        {"{'origin':{'queue':'a\\u0000'}}", "origin.queue must be text without NUL"},
        {"{'origin':{'partition':2147483648}}", "origin.partition must be a 32-bit integer"},
        {"{'origin':{'offset':1.5}}", "origin.offset must be a 64-bit integer"},
        {"{'origin':{'offset':9007199254740993.0}}", "origin.offset must be a 64-bit integer"},
        {"{'revision':-1}", "revision must be an unsigned 32-bit integer"},
        {"{'archived':1}", "archived must be true or false"},
        {"{'message':{'body':'aGVsbG8!'}}", "message.body must be base64"},
        {"{'message':{'body':'aGVsb'}}", "message.body must be base64"},
        {"{'message':{'body':'aG=s'}}", "message.body must be base64"},
        {"{'message':{'headers':{}}}", "message.headers must be an array"},
        {"{'message':{'headers':[{},null]}}", "message.headers[1] must be an object"},
        {"{'message':{'headers':[{'text':'','int8':1}]}}",
         "message.headers[0].int8 cannot be set together with text"},
        {"{'labels':{'a':1}}", "labels[0].value must be a string"},
        {"{'doubt':9}", "doubt must be one of DOUBT_UNSPECIFIED, DOUBT_UNCONFIRMED_PUBLISH"},
        {"{'receiveTime':'2026-02-30T00:00:00Z'}", "receive_time must be a time, such as"},
        {"{'receiveTime':20261101}", "receive_time must be a time, such as"},
        {"{'id':'\\ud83d'}", "id is malformed at byte 7: expected a closed string of UTF-8"},
        {"{'id':'\xff'}", "id is malformed at byte 7: expected a closed string of UTF-8"},
        {"{'id':'a\nb'}", "id is malformed at byte 7: expected a closed string of UTF-8"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        Error err;
        Letter *letter = NULL;
        Bytes expected = json_of(*state, cases[i][1]);
        assert_false(proto_json_parse(*state, &letter__descriptor, json_of(*state, cases[i][0]),
                                      &letter, &err));
        assert_int_equal(err.code, ERROR_INVALID);
        assert_bytes(bytes_slice(bytes_of_string(err.message), 0, expected.len), expected);
        assert_null(letter);
    }
}

static void json_that_is_cut_anywhere_is_refused(void **state)
{
    for (size_t i = 0; i < G_N_ELEMENTS(canonical_letters); i++) {
        Bytes whole = json_of(*state, canonical_letters[i]);
        for (size_t size = 0; size < whole.len; size++) {
            /* An allocation of exactly this size, so that reading past it is seen. */
            void *cut = memcpy(arena_alloc(*state, size, 1), whole.data, size);
            Error err;
            Letter *letter = NULL;
            assert_false(
                proto_json_parse(*state, &letter__descriptor, bytes_of(cut, size), &letter, &err));
        }
    }
}

static void a_flood_of_empty_objects_is_refused(void **state)
{
    g_autoptr(GString) json = g_string_new("{\"deaths\":[{}");
    for (int i = 0; i < 200000; i++)
        g_string_append(json, ",{}");
    g_string_append(json, "]}");
    Error err;
    Letter *letter = NULL;
    assert_false(proto_json_parse(*state, &letter__descriptor, bytes_of(json->str, json->len),
                                  &letter, &err));
    assert_int_equal(err.code, ERROR_TOO_LARGE);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(canonical_json_comes_back_unchanged),
        ARENA_TEST(other_spellings_mean_the_same),
        ARENA_TEST(the_cli_style_has_zeros_and_numbers),
        ARENA_TEST(text_that_is_not_utf8_is_written_as_valid_json),
        ARENA_TEST(durations_keep_their_sign_and_nanoseconds),
        ARENA_TEST(a_mistake_is_named_by_its_path),
        ARENA_TEST(json_that_is_cut_anywhere_is_refused),
        ARENA_TEST(a_flood_of_empty_objects_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
