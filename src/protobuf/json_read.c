/* protobuf/json_read.c: proto3 JSON into any message, in one pass. The descriptors lead, and no
 * message contains itself, so input cannot drive the recursion deep. */
#include "base/clock.h"
#include "google/protobuf/duration.pb-c.h"
#include "protobuf/field.h"
#include "protobuf/json.h"
#include "protobuf/scalar.h"
#include "json/value.h"

/* In memory, real headers take up to 6 times their JSON, and a list of empty objects 70. */
enum {
    MEMORY_BASE_BYTES = 4 << 20,
    MEMORY_FACTOR = 8,
    QUOTED_NAME_BYTES_MAX = 64
};

typedef struct {
    JsonScanner scanner;
    const uint8_t *start;
    Arena *arena;
    Arena *scratch;
    size_t arena_limit;
    Error *err;
} Reader;

static bool read_value(Reader *reader, const ProtoPath *path, void *value);

static const char *place_of(Reader *reader, const ProtoPath *path)
{
    return path ? proto_path_format(reader->scratch, path) : "the JSON";
}

static bool refuse(Reader *reader, const ProtoPath *path, const char *wanted)
{
    return error_set(reader->err, ERROR_INVALID, "%s must be %s", place_of(reader, path), wanted);
}

static bool refuse_syntax(Reader *reader, const ProtoPath *path, const char *expected)
{
    bool has_ended = json_peek(&reader->scanner) < 0;
    return error_set(reader->err, ERROR_INVALID, "%s %s byte %zu: expected %s",
                     place_of(reader, path), has_ended ? "is cut short at" : "is malformed at",
                     (size_t)(reader->scanner.at - reader->start) + 1, expected);
}

static bool expect(Reader *reader, const ProtoPath *path, const char *literal, const char *words)
{
    return json_take(&reader->scanner, literal) || refuse_syntax(reader, path, words);
}

static bool read_string(Reader *reader, const ProtoPath *path, Bytes *text)
{
    JsonScanner ahead = reader->scanner;
    JsonValue string;
    if (json_take_string(&ahead, &string)) {
        *text = json_text(reader->scratch, string);
        /* The lexer has checked the UTF-8, but an escape may spell a lone surrogate. */
        bool had_escapes = text->len < string.len - 2;
        if (!had_escapes || bytes_are_utf8(*text)) {
            reader->scanner = ahead;
            return true;
        }
    }
    return refuse_syntax(reader, path, "a closed string of UTF-8 with valid escapes");
}

static bool read_name(Reader *reader, const ProtoPath *path, Bytes *name)
{
    if (json_peek(&reader->scanner) != '"')
        return refuse_syntax(reader, path, "a name in double quotes");
    return read_string(reader, path, name) && expect(reader, path, ":", "\":\"");
}

static bool convert(Reader *reader, const ProtoPath *path, Bytes text, void *value)
{
    const char *wanted = proto_scalar_parse(reader->arena, path->field, text, value);
    return !wanted || refuse(reader, path, wanted);
}

static bool read_scalar(Reader *reader, const ProtoPath *path, void *value)
{
    JsonScanner *scanner = &reader->scanner;
    ProtobufCType type = path->field->type;
    Bytes text = BYTES("");
    if (json_peek(scanner) < 0)
        return refuse_syntax(reader, path, "a value");
    if (json_peek(scanner) == '"')
        return read_string(reader, path, &text) && convert(reader, path, text, value);
    if (type == PROTOBUF_C_TYPE_STRING || type == PROTOBUF_C_TYPE_BYTES)
        return refuse(reader, path, "a string");
    if (json_take(scanner, "true"))
        text = BYTES("true");
    else if (json_take(scanner, "false"))
        text = BYTES("false");
    else if (type != PROTOBUF_C_TYPE_MESSAGE)
        json_take_number(scanner, &text);
    return convert(reader, path, text, value);
}

static bool read_map_entry(Reader *reader, const ProtoPath *path, void **value)
{
    const ProtobufCMessageDescriptor *type = path->field->descriptor;
    char *entry = *value = proto_new(reader->arena, type);
    ProtoPath key = {path, &type->fields[0], 0};
    ProtoPath mapped = {path, &type->fields[1], 0};
    Bytes name;
    return read_name(reader, path, &name) &&
           convert(reader, &key, name, entry + key.field->offset) &&
           read_value(reader, &mapped, entry + mapped.field->offset);
}

static bool read_list(Reader *reader, ProtoPath *path, void *message)
{
    bool is_map = proto_field_is_map(path->field);
    const char *close = is_map ? "}" : "]";
    if (!json_take(&reader->scanner, is_map ? "{" : "["))
        return error_set(reader->err, ERROR_INVALID, "%s%s%s must be %s",
                         path->parent ? place_of(reader, path->parent) : "",
                         path->parent ? "." : "", path->field->name,
                         is_map ? "an object" : "an array");
    if (json_take(&reader->scanner, close))
        return true;
    do {
        if (arena_size(reader->arena) > reader->arena_limit)
            return error_set(reader->err, ERROR_TOO_LARGE,
                             "%s is past the limit: the items would take over %d times the "
                             "JSON's size in memory",
                             place_of(reader, path), MEMORY_FACTOR);
        void *value = proto_field_add(reader->arena, message, path->field);
        if (!(is_map ? read_map_entry(reader, path, value) : read_value(reader, path, value)))
            return false;
        path->index++;
    } while (json_take(&reader->scanner, ","));
    path->index--;
    return expect(reader, path, close, is_map ? "\",\" or \"}\"" : "\",\" or \"]\"");
}

static bool is_camel_case_of(Bytes name, const char *snake)
{
    size_t at = 0;
    for (; *snake != '\0' && at < name.len; snake++, at++)
        if (name.data[at] != (*snake == '_' && snake[1] ? g_ascii_toupper(*++snake) : *snake))
            return false;
    return *snake == '\0' && at == name.len;
}

static const ProtobufCFieldDescriptor *find_field(const ProtobufCMessageDescriptor *type,
                                                  Bytes name)
{
    for (unsigned f = 0; f < type->n_fields; f++)
        if (is_camel_case_of(name, type->fields[f].name))
            return &type->fields[f];
    for (unsigned f = 0; f < type->n_fields; f++)
        if (bytes_is(name, type->fields[f].name))
            return &type->fields[f];
    return NULL;
}

/* `seen` has a bit for each field that was given. */
static bool read_member(Reader *reader, const ProtoPath *parent, ProtobufCMessage *message,
                        uint64_t *seen)
{
    const ProtobufCMessageDescriptor *type = message->descriptor;
    Bytes name;
    if (!read_name(reader, parent, &name))
        return false;
    const ProtobufCFieldDescriptor *field = find_field(type, name);
    uint64_t bit = field ? UINT64_C(1) << (field - type->fields) : 0;
    if (!field || *seen & bit)
        return error_set(reader->err, ERROR_INVALID, "%s has %s field \"%.*s\"",
                         place_of(reader, parent), field ? "more than one" : "an unknown",
                         BYTES_FORMAT(bytes_slice(name, 0, QUOTED_NAME_BYTES_MAX)));
    *seen |= bit;
    if (json_take(&reader->scanner, "null"))
        return true;

    ProtoPath path = {parent, field, 0};
    uint32_t rival = proto_field_is_oneof(field)
                         ? G_STRUCT_MEMBER(uint32_t, message, field->quantifier_offset)
                         : 0;
    if (rival != 0)
        return error_set(reader->err, ERROR_INVALID, "%s cannot be set together with %s",
                         place_of(reader, &path),
                         protobuf_c_message_descriptor_get_field(type, rival)->name);
    if (field->label == PROTOBUF_C_LABEL_REPEATED)
        return read_list(reader, &path, message);
    return read_value(reader, &path, proto_field_add(reader->arena, message, field));
}

static bool read_object(Reader *reader, const ProtoPath *path,
                        const ProtobufCMessageDescriptor *type, void **message)
{
    if (!json_take(&reader->scanner, "{"))
        return refuse(reader, path, "an object");
    *message = proto_new(reader->arena, type);
    if (json_take(&reader->scanner, "}"))
        return true;
    uint64_t seen = 0;
    g_assert(type->n_fields <= 64);
    do {
        if (!read_member(reader, path, *message, &seen))
            return false;
    } while (json_take(&reader->scanner, ","));
    return expect(reader, path, "}", "\",\" or \"}\"");
}

static bool read_value(Reader *reader, const ProtoPath *path, void *value)
{
    const void *type = path->field->descriptor;
    if (path->field->type != PROTOBUF_C_TYPE_MESSAGE || type == &timestamp__descriptor ||
        type == &duration__descriptor)
        return read_scalar(reader, path, value);
    return read_object(reader, path, type, value);
}

bool proto_json_parse(Arena *arena, const ProtobufCMessageDescriptor *type, Bytes json,
                      void *message_out, Error *err)
{
    g_autoptr(Arena) scratch = arena_new();
    size_t limit = arena_size(arena) + MEMORY_BASE_BYTES + MEMORY_FACTOR * json.len;
    Reader reader = {
        json_scanner_of(json_without_bom(json)), json.data, arena, scratch, limit, err};
    void *message = NULL;
    if (!read_object(&reader, NULL, type, &message))
        return false;
    if (json_peek(&reader.scanner) >= 0)
        return refuse_syntax(&reader, NULL, "nothing after the object");
    *(void **)message_out = message;
    return true;
}
