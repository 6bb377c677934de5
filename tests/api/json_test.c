/* api/json_test.c: the JSON of every field of the API, against Google's Python library. This is
 * what catches a `bytes` field whose name does not mark it as binary, or a string whose name does.
 */
#include "api/exchange.h"
#include "protobuf/json.h"
#include "support/test.h"
#include "json/encode.h"

#include <jansson.h>
#include <string.h>

enum {
    PATH,
    SIDE,
    PACKED,
    CANONICAL,
    VERBOSE
};

static void assert_same_json(Bytes ours, const char *theirs)
{
    size_t flags = JSON_DECODE_INT_AS_REAL | JSON_REJECT_DUPLICATES;
    json_auto_t *a = json_loadb((const char *)ours.data, ours.len, flags, NULL);
    json_auto_t *b = json_loads(theirs, flags, NULL);
    if (!json_equal(a, b))
        assert_bytes(ours, bytes_of_string(theirs));
}

static void assert_reads_as(Arena *arena, Bytes json, const ProtobufCMessage *expected)
{
    Error err;
    void *message = NULL;
    assert_ok(proto_json_parse(arena, expected->descriptor, json, &message, &err));
    assert_bytes(proto_pack(arena, message), proto_pack(arena, expected));
}

static void check_sample(const Method *method, char **sample)
{
    g_autoptr(Arena) arena = arena_new();
    const ProtobufCMethodDescriptor *sides = method_descriptor(method);
    Bytes packed;
    ProtobufCMessage *message = NULL;
    Error err;
    assert_true(base64_decode(arena, bytes_of_string(sample[PACKED]), &packed));
    assert_ok(proto_unpack(arena, strcmp(sample[SIDE], "input") == 0 ? sides->input : sides->output,
                           packed, &message, &err));

    assert_same_json(proto_json_format(arena, message, PROTO_JSON_CANONICAL), sample[CANONICAL]);
    assert_reads_as(arena, bytes_of_string(sample[CANONICAL]), message);
    assert_reads_as(arena, bytes_of_string(sample[VERBOSE]), message);
    assert_reads_as(arena, proto_json_format(arena, message, PROTO_JSON_CLI), message);
}

static void every_field_is_written_and_read_as_python_does(void **state)
{
    char *command[] = {"python3", TESTS_DIR "/api/json_samples.py", NULL};
    g_autofree char *output = NULL;
    int status = -1;
    assert_true(g_spawn_sync(NULL, command, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, &output, NULL,
                             &status, NULL));
    assert_int_equal(status, 0);

    size_t total = 0;
    for (const Method *method = api_methods; method->name; method++) {
        Bytes start =
            bytes_of_string(arena_printf(*state, "%s/%s\t", method->service->name, method->name));
        size_t checked = 0;
        for (const char *line = output, *end = NULL; (end = strchr(line, '\n')); line = end + 1) {
            if (strncmp(line, (const char *)start.data, start.len) != 0)
                continue;
            g_auto(GStrv) sample =
                g_strsplit(arena_copy(*state, line, (size_t)(end - line)), "\t", -1);
            check_sample(method, sample);
            checked++;
        }
        assert_true(checked > 0);
        total += checked;
    }
    assert_true(total > 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {ARENA_TEST(every_field_is_written_and_read_as_python_does)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
