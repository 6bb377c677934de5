/* letter/body/protobuf/types.h: a protobuf schema. text.c and descriptors.c declare its files,
 * link.c completes them, and from then on nothing changes. */
#pragma once
#include "base/error.h"
#include "base/lists.h"
#include "letter/body/protobuf/wire.h"

enum {
    SCHEMA_NESTING_MAX = 32,
    SCHEMA_NAME_BYTES_MAX = 512,
    MESSAGE_ONEOFS_MAX = 1000
};

typedef enum {
    KIND_MESSAGE,
    KIND_ENUM,
    KIND_SIGNED,
    KIND_UNSIGNED,
    KIND_ZIGZAG,
    KIND_REAL,
    KIND_BOOL,
    KIND_STRING,
    KIND_BYTES,
} ProtobufKind;

/* The built-in types that are not shown as they are declared. */
typedef enum {
    SHOWN_AS_DECLARED,
    SHOWN_AS_ONLY_FIELD, /* The wrappers, Struct and ListValue. */
    SHOWN_AS_TIME,
    SHOWN_AS_DURATION,
    SHOWN_AS_DECIMAL,
    SHOWN_AS_JSON, /* Value. */
    SHOWN_AS_NULL,
    SHOWN_AS_ANY,
} ProtobufShown;

/* An edition's features, and their values, are numbered as in descriptor.proto. */
enum {
    FEATURE_PRESENCE = 1,
    FEATURE_ENUM,
    FEATURE_REPEATED,
    FEATURE_UTF8,
    FEATURE_MESSAGE,
    FEATURES_END
};
enum {
    PRESENCE_EXPLICIT = 1,
    PRESENCE_IMPLICIT = 2,
    PRESENCE_REQUIRED = 3,
    ENUM_OPEN = 1,
    ENUM_CLOSED = 2,
    REPEATED_PACKED = 1,
    REPEATED_EXPANDED = 2,
    UTF8_VERIFIED = 2,
    UTF8_UNVERIFIED = 3,
    MESSAGE_PREFIXED = 1,
    MESSAGE_DELIMITED = 2,
};

/* Zero is "as in its file". */
typedef struct {
    uint8_t values[FEATURES_END];
} ProtobufFeatures;

typedef struct ProtobufType ProtobufType;
typedef struct ProtobufFile ProtobufFile;

typedef struct {
    Bytes name; /* An extension's is its full name in brackets. A NUL follows it. */
    uint32_t number;
    uint16_t oneof; /* From 1, or 0. */
    bool is_repeated;
    ProtobufFeatures features;
    const char *type_name; /* As it is written, unless `type` is set from the start. */
    const char *extendee;
    size_t line;

    /* Once linked. */
    const ProtobufType *type;
    WireType wire_type; /* Of one value. */
    bool is_implicit;   /* Absent, it has a value all the same: zero, or no items. */
    bool is_required;
    bool is_packed;
    bool needs_utf8;
} ProtobufField;

typedef struct {
    ProtobufField **items;
    size_t count;
} ProtobufFields;

typedef struct {
    const char *name;
    int32_t number;
} ProtobufEnumValue;

struct ProtobufType {
    const char *name; /* In full, once linked. */
    ProtobufKind kind;
    WireType wire_type;
    bool is_32_bits;
    ProtobufShown shown;
    const ProtobufFile *file;
    ProtobufFeatures features;
    size_t line;

    ProtobufFields fields;   /* By number, once linked. */
    ProtobufFields implicit; /* Those of them that are implicit. */
    ProtobufField whole;     /* For a message that is in no field: a body, or what an Any holds. */
    size_t oneof_count;
    bool is_map_entry;
    bool is_implied; /* By a map or a group in a .proto's text. */
    ProtobufType **nested;
    size_t nested_count;
    ProtobufFields extensions; /* Those declared in it, of whichever type. */

    ProtobufEnumValue *values; /* By number, once linked. */
    size_t value_count;
};

struct ProtobufFile {
    const char *name;
    const char *syntax; /* "proto2", "proto3" or "editions". */
    TextList imports;
    bool is_descriptor;
    bool is_imported;
    ProtobufType scope; /* As if it were a message with the name of its package. */
};

typedef struct ProtobufSchema {
    ProtobufFile **files;
    size_t file_count;
    ProtobufType **types; /* By name. */
    size_t type_count;
    const ProtobufType *only_message; /* Or NULL. */
    const struct ProtobufSchema *builtin;
} ProtobufSchema;

/* Each gives NULL when there is none. */
const ProtobufType *protobuf_scalar_named(Bytes name);
/* By its number in FieldDescriptorProto.Type. */
const ProtobufType *protobuf_scalar_numbered(uint64_t number);
/* By its full name, which may be the end of a type's URL. */
const ProtobufType *protobuf_type_named(const ProtobufSchema *schema, Bytes name);
const ProtobufField *protobuf_field_numbered(const ProtobufType *type, uint32_t number);
const ProtobufField *protobuf_field_named(const ProtobufType *type, Bytes name);
const char *protobuf_enum_name(const ProtobufType *type, int32_t number);

/* The value of an integer, an enum or a bool, widened to 64 bits by its sign. */
uint64_t protobuf_integer(const ProtobufType *type, Bytes content);

/* These add to a schema that is being declared. */
ProtobufFile *protobuf_add_file(Arena *arena, ProtobufSchema *schema, const char *name);
ProtobufType *protobuf_add_type(Arena *arena, ProtobufType *scope, ProtobufKind kind);
ProtobufField *protobuf_add_field(Arena *arena, ProtobufFields *fields);
/* Refuses a schema that has grown past its limit. */
MUST_USE bool protobuf_check_size(const Arena *arena, Error *err);
/* Puts the file, and the line unless it is 0, before the error. */
bool protobuf_blame(const ProtobufFile *file, size_t line, Error *err);

static inline bool protobuf_is_number(const ProtobufType *type)
{
    return type->wire_type != WIRE_LENGTH;
}

static inline bool protobuf_is_map(const ProtobufField *field)
{
    return field->is_repeated && field->type->is_map_entry;
}

/* For a map's entry and the built-in types, whose fields are numbered from 1 without a gap. */
static inline const ProtobufField *protobuf_part(const ProtobufType *type, uint32_t number)
{
    return type->fields.items[number - 1];
}

/* Their numbers. */
enum {
    ENTRY_KEY = 1,
    ENTRY_VALUE = 2,
    TIME_SECONDS = 1,
    TIME_NANOS = 2,
    ANY_URL = 1,
    ANY_VALUE = 2,
    DECIMAL_UNSCALED = 1,
    DECIMAL_PRECISION = 2,
    DECIMAL_SCALE = 3,
    JSON_VALUE_NULL = 1,
    JSON_VALUE_NUMBER = 2,
    JSON_VALUE_STRING = 3,
    JSON_VALUE_BOOL = 4,
    JSON_VALUE_STRUCT = 5,
    JSON_VALUE_LIST = 6,
};
/* Ten thousand years. */
#define DURATION_SECONDS_MAX INT64_C(315576000000)
