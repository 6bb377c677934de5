/* fuzz/proto_fuzz.c: the name of a method or "Letter", then its request as JSON or as protobuf.
 * Whatever is read must survive both styles of JSON and the wire, and jansson must agree. */
#include "api/exchange.h"
#include "fuzz/input.h"
#include "fuzz/oracle.h"
#include "letter/header.h"
#include "protobuf/json.h"

#include <jansson.h>

static const ProtobufCMessageDescriptor *take_type(Bytes *input)
{
    const Method *method = input_take_method(input);
    return method ? method_descriptor(method)->input : &letter__descriptor;
}

static void check_is_json(Bytes text)
{
    json_error_t problem;
    json_t *tree = json_loadb((const char *)text.data, text.len,
                              JSON_DECODE_INT_AS_REAL | JSON_ALLOW_NUL, &problem);
    if (!tree)
        check_failed("jansson refuses it", problem.text);
    json_decref(tree);
}

static void check_written(Arena *arena, const ProtobufCMessage *message, ProtoJsonStyle style)
{
    Bytes json = proto_json_format(arena, message, style);
    check_is_json(json);
    for (const char *at = (const char *)json.data; *at; at = g_utf8_next_char(at))
        g_assert(!g_unichar_iscntrl(g_utf8_get_char(at)));

    void *read = NULL;
    Error err;
    CHECK_OK(proto_json_parse(arena, message->descriptor, json, &read, &err));
    check_same_message(read, message);
}

static void check_json(Arena *arena, const ProtobufCMessageDescriptor *type, Bytes json)
{
    void *message = NULL;
    void *unpacked = NULL;
    Error err;
    if (!proto_json_parse(arena, type, json, &message, &err)) {
        check_error(&err);
        return;
    }
    check_is_json(json);
    check_sendable(message);
    check_written(arena, message, PROTO_JSON_CANONICAL);
    check_written(arena, message, PROTO_JSON_CLI);
    CHECK_OK(proto_unpack(arena, type, proto_pack(arena, message), &unpacked, &err));
    check_same_message(unpacked, message);
}

static void check_wire(Arena *arena, const ProtobufCMessageDescriptor *type, Bytes wire)
{
    void *message = NULL;
    Error err;
    if (!proto_unpack(arena, type, wire, &message, &err) || !proto_check(message, &err)) {
        check_error(&err);
        return;
    }
    check_same_message(proto_copy(arena, message), message);
    check_is_json(proto_json_format(arena, message, PROTO_JSON_CANONICAL));
    if (type == &letter__descriptor)
        letter_restore_exact_texts(message);
    if (type == &letter__descriptor &&
        (!((Letter *)message)->message || headers_check(((Letter *)message)->message, &err)))
        check_letter(message);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(Arena) arena = arena_new();
    Bytes rest = bytes_of(data, size);
    const ProtobufCMessageDescriptor *type = take_type(&rest);
    (input_is_json(rest) ? check_json : check_wire)(arena, type, rest);
    return 0;
}

/* Half of the changes are to the bytes, since the parser itself is under test. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed)
{
    Bytes rest = bytes_of(data, size);
    return input_mutate(seed % 2 ? take_type(&rest) : NULL, true, bytes_of(data, size), room, seed);
}
