/* letter/body/avro/types.h: an Avro schema, compiled to types that point at each other. */
#pragma once
#include "letter/body/scalars.h"

enum {
    AVRO_SCHEMA_BYTES_MAX = 4 << 20,
    /* Types, fields, symbols and the values of defaults, together. */
    AVRO_SCHEMA_PARTS_MAX = 100000,
    AVRO_UUID_BYTES = 16,
    AVRO_DURATION_PARTS = 3
};

typedef enum {
    AVRO_NULL,
    AVRO_BOOLEAN,
    AVRO_INT,
    AVRO_LONG,
    AVRO_FLOAT,
    AVRO_DOUBLE,
    AVRO_BYTES,
    AVRO_STRING,
    AVRO_RECORD,
    AVRO_ENUM,
    AVRO_FIXED,
    AVRO_ARRAY,
    AVRO_MAP,
    AVRO_UNION,
    /* Logical types. Each is stored as one of the above. */
    AVRO_DECIMAL,
    AVRO_BIG_DECIMAL, /* Each value has its own scale. */
    AVRO_UUID,
    AVRO_TIME,
    AVRO_DURATION,
} AvroKind;

typedef struct AvroType AvroType;

/* A record's field, an enum's symbol or a union's branch. */
typedef struct {
    Bytes name;
    const AvroType *type;
    const BodyNode *default_value; /* NULL when it has none. */
} AvroMember;

struct AvroType {
    AvroKind kind;
    AvroKind stored_as;
    const char *name; /* The full name of a record, enum or fixed, or else such as "long". */
    AvroMember *members;
    size_t count;
    const AvroType *items; /* Of an array or a map. */
    size_t size;           /* Of a fixed. */

    int32_t precision;
    int32_t scale;
    TimeForm time_form;
    int64_t unit_ns;
};

/* The members of a duration, in the order of its bytes. */
extern const char *const avro_duration_names[AVRO_DURATION_PARTS];

static inline bool avro_is_named(const AvroType *type)
{
    return type->stored_as >= AVRO_RECORD && type->stored_as <= AVRO_FIXED;
}

typedef struct {
    const char *name;
    Bytes text;
} AvroFile;

/* Gives the type of the last file, which may use the names of those before it. */
MUST_USE bool avro_compile(Arena *arena, const AvroFile *files, size_t count, const AvroType **out,
                           Error *err);
/* The CRC-64-AVRO of the type's Parsing Canonical Form. */
MUST_USE bool avro_fingerprint(const AvroType *type, uint64_t *out, Error *err);
