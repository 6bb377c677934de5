/* letter/body/protobuf/descriptors.c: walks the messages of descriptor.proto by their numbers.
 * protobuf-c is not used, since it has no limit on nesting. */
#include "letter/body/protobuf/descriptors.h"

enum {
    SET_FILE = 1,

    FILE_NAME = 1,
    FILE_PACKAGE = 2,
    FILE_IMPORT = 3,
    FILE_MESSAGE = 4,
    FILE_ENUM = 5,
    FILE_EXTENSION = 7,
    FILE_OPTIONS = 8,
    FILE_SYNTAX = 12,
    FILE_OPTIONS_FEATURES = 50,

    MESSAGE_NAME = 1,
    MESSAGE_FIELD = 2,
    MESSAGE_MESSAGE = 3,
    MESSAGE_ENUM = 4,
    MESSAGE_EXTENSION = 6,
    MESSAGE_OPTIONS = 7,
    MESSAGE_OPTIONS_MAP_ENTRY = 7,

    FIELD_NAME = 1,
    FIELD_EXTENDEE = 2,
    FIELD_NUMBER = 3,
    FIELD_LABEL = 4,
    FIELD_TYPE = 5,
    FIELD_TYPE_NAME = 6,
    FIELD_OPTIONS = 8,
    FIELD_ONEOF = 9,
    FIELD_PROTO3_OPTIONAL = 17,
    FIELD_OPTIONS_PACKED = 2,
    FIELD_OPTIONS_FEATURES = 21,
    LABEL_REQUIRED = 2,
    LABEL_REPEATED = 3,
    TYPE_GROUP = 10,

    ENUM_NAME = 1,
    ENUM_VALUE = 2,
    ENUM_OPTIONS = 3,
    ENUM_OPTIONS_FEATURES = 7,
    VALUE_NAME = 1,
    VALUE_NUMBER = 2,
};

/* After a failure no more records are given, so every loop ends. */
typedef struct {
    Arena *arena;
    Error *err;
    bool has_failed;
} Parser;

static void fail(Parser *parser)
{
    if (!parser->has_failed)
        error_set(parser->err, ERROR_INVALID,
                  "it is not a FileDescriptorSet, as protoc --descriptor_set_out writes one");
    parser->has_failed = true;
}

static bool next(Parser *parser, Bytes *rest, WireRecord *record)
{
    parser->has_failed = parser->has_failed || !protobuf_check_size(parser->arena, parser->err);
    if (parser->has_failed || rest->len == 0)
        return false;
    if (!protobuf_take_record(rest, record))
        fail(parser);
    return !parser->has_failed;
}

static Bytes content_of(Parser *parser, const WireRecord *record)
{
    if (record->wire_type != WIRE_LENGTH)
        fail(parser);
    return record->content;
}

static const char *text_of(Parser *parser, const WireRecord *record)
{
    return bytes_to_text(parser->arena, content_of(parser, record));
}

static uint64_t number_of(Parser *parser, const WireRecord *record)
{
    if (record->wire_type != WIRE_VARINT)
        fail(parser);
    return protobuf_bits(WIRE_VARINT, record->content);
}

/* The last record of that number. */
static bool find(Parser *parser, Bytes rest, uint32_t number, WireRecord *found)
{
    bool is_found = false;
    for (WireRecord record; next(parser, &rest, &record);) {
        if (record.number == number) {
            *found = record;
            is_found = true;
        }
    }
    return is_found;
}

static void parse_features(Parser *parser, Bytes options, uint32_t number,
                           ProtobufFeatures *features)
{
    WireRecord record;
    Bytes rest = find(parser, options, number, &record) ? content_of(parser, &record) : BYTES("");
    while (next(parser, &rest, &record))
        if (record.number < FEATURES_END)
            features->values[record.number] = (uint8_t)number_of(parser, &record);
}

static void parse_field_options(Parser *parser, Bytes options, ProtobufField *field)
{
    WireRecord packed;
    parse_features(parser, options, FIELD_OPTIONS_FEATURES, &field->features);
    if (find(parser, options, FIELD_OPTIONS_PACKED, &packed))
        field->features.values[FEATURE_REPEATED] =
            number_of(parser, &packed) ? REPEATED_PACKED : REPEATED_EXPANDED;
}

static void parse_field_part(Parser *parser, const WireRecord *record, ProtobufField *field)
{
    uint64_t number = record->wire_type == WIRE_VARINT ? number_of(parser, record) : 0;
    switch (record->number) {
    case FIELD_NAME:
        field->name = bytes_of_string(text_of(parser, record));
        break;
    case FIELD_EXTENDEE:
        field->extendee = text_of(parser, record);
        break;
    case FIELD_NUMBER:
        field->number = (uint32_t)MIN(number, UINT32_MAX);
        break;
    case FIELD_LABEL:
        field->is_repeated = number == LABEL_REPEATED;
        if (number == LABEL_REQUIRED)
            field->features.values[FEATURE_PRESENCE] = PRESENCE_REQUIRED;
        break;
    case FIELD_TYPE:
        field->type = protobuf_scalar_numbered(number);
        if (number == TYPE_GROUP)
            field->features.values[FEATURE_MESSAGE] = MESSAGE_DELIMITED;
        break;
    case FIELD_TYPE_NAME:
        field->type_name = text_of(parser, record);
        break;
    case FIELD_OPTIONS:
        parse_field_options(parser, content_of(parser, record), field);
        break;
    case FIELD_ONEOF:
        field->oneof = (uint16_t)(MIN(number, MESSAGE_ONEOFS_MAX) + 1);
        break;
    default:
        break;
    }
}

static void parse_field(Parser *parser, Bytes content, ProtobufFields *fields)
{
    ProtobufField *field = protobuf_add_field(parser->arena, fields);
    WireRecord record;
    for (Bytes rest = content; next(parser, &rest, &record);)
        parse_field_part(parser, &record, field);
    /* protoc makes up a oneof for each of these. */
    if (find(parser, content, FIELD_PROTO3_OPTIONAL, &record) && number_of(parser, &record)) {
        field->oneof = 0;
        field->features.values[FEATURE_PRESENCE] = PRESENCE_EXPLICIT;
    }
}

static void parse_enum_value(Parser *parser, Bytes rest, ProtobufType *type)
{
    ProtobufEnumValue value = {"", 0};
    for (WireRecord record; next(parser, &rest, &record);) {
        if (record.number == VALUE_NAME)
            value.name = text_of(parser, &record);
        else if (record.number == VALUE_NUMBER)
            value.number = (int32_t)number_of(parser, &record);
    }
    ARENA_APPEND(parser->arena, type->values, type->value_count, value);
}

static void parse_enum(Parser *parser, Bytes rest, ProtobufType *scope)
{
    ProtobufType *type = protobuf_add_type(parser->arena, scope, KIND_ENUM);
    for (WireRecord record; next(parser, &rest, &record);) {
        if (record.number == ENUM_NAME)
            type->name = text_of(parser, &record);
        else if (record.number == ENUM_VALUE)
            parse_enum_value(parser, content_of(parser, &record), type);
        else if (record.number == ENUM_OPTIONS)
            parse_features(parser, content_of(parser, &record), ENUM_OPTIONS_FEATURES,
                           &type->features);
    }
}

static bool is_map_entry(Parser *parser, Bytes options)
{
    WireRecord record;
    return find(parser, options, MESSAGE_OPTIONS_MAP_ENTRY, &record) && number_of(parser, &record);
}

static void parse_message(Parser *parser, Bytes rest, ProtobufType *scope, int depth)
{
    if (depth > SCHEMA_NESTING_MAX && !parser->has_failed) {
        error_set(parser->err, ERROR_TOO_LARGE,
                  "its messages are nested deeper than the limit of %d levels", SCHEMA_NESTING_MAX);
        parser->has_failed = true;
    }
    ProtobufType *type = protobuf_add_type(parser->arena, scope, KIND_MESSAGE);
    for (WireRecord record; next(parser, &rest, &record);) {
        switch (record.number) {
        case MESSAGE_NAME:
            type->name = text_of(parser, &record);
            break;
        case MESSAGE_FIELD:
            parse_field(parser, content_of(parser, &record), &type->fields);
            break;
        case MESSAGE_MESSAGE:
            parse_message(parser, content_of(parser, &record), type, depth + 1);
            break;
        case MESSAGE_ENUM:
            parse_enum(parser, content_of(parser, &record), type);
            break;
        case MESSAGE_EXTENSION:
            parse_field(parser, content_of(parser, &record), &type->extensions);
            break;
        case MESSAGE_OPTIONS:
            type->is_map_entry = is_map_entry(parser, content_of(parser, &record));
            break;
        default:
            break;
        }
    }
}

static void parse_file(Parser *parser, Bytes rest, ProtobufFile *file)
{
    file->is_descriptor = true;
    for (WireRecord record; next(parser, &rest, &record);) {
        switch (record.number) {
        case FILE_NAME:
            file->name = text_of(parser, &record);
            break;
        case FILE_PACKAGE:
            file->scope.name = text_of(parser, &record);
            break;
        case FILE_IMPORT:
            ARENA_APPEND(parser->arena, file->imports.items, file->imports.count,
                         text_of(parser, &record));
            break;
        case FILE_MESSAGE:
            parse_message(parser, content_of(parser, &record), &file->scope, 1);
            break;
        case FILE_ENUM:
            parse_enum(parser, content_of(parser, &record), &file->scope);
            break;
        case FILE_EXTENSION:
            parse_field(parser, content_of(parser, &record), &file->scope.extensions);
            break;
        case FILE_OPTIONS:
            parse_features(parser, content_of(parser, &record), FILE_OPTIONS_FEATURES,
                           &file->scope.features);
            break;
        case FILE_SYNTAX:
            if (record.content.len > 0)
                file->syntax = text_of(parser, &record);
            break;
        default:
            break;
        }
    }
}

bool protobuf_parse_descriptors(Arena *arena, Bytes set, ProtobufSchema *schema, Error *err)
{
    Parser parser = {arena, err, false};
    size_t files_before = schema->file_count;
    for (WireRecord record; next(&parser, &set, &record);)
        if (record.number == SET_FILE)
            parse_file(&parser, content_of(&parser, &record), protobuf_add_file(arena, schema, ""));
    if (schema->file_count == files_before)
        fail(&parser);
    return !parser.has_failed;
}

bool protobuf_parse_descriptor(Arena *arena, Bytes descriptor, ProtobufFile *file, Error *err)
{
    Parser parser = {arena, err, false};
    parse_file(&parser, descriptor, file);
    return !parser.has_failed;
}
