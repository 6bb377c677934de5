/* letter/body/avro/fingerprint.c: the number by which a single-object body names its schema. The
 * canonical form is hashed as it is spelt, and never kept. */
#include "letter/body/avro/types.h"

#define CRC_POLYNOMIAL UINT64_C(0xc15d213aa4d7a795)

enum {
    /* Names let types nest deeper than their JSON does. */
    DEPTH_MAX = 2 * BODY_DEPTH_MAX
};

typedef struct {
    uint64_t crc;
    GHashTable *spelt; /* The named types that are now given by their names alone. */
} Hasher;

static bool add_type(Hasher *hasher, const AvroType *type, int depth);

static void add(Hasher *hasher, const char *text)
{
    for (; *text != '\0'; text++) {
        hasher->crc ^= (uint8_t)*text;
        for (int bit = 0; bit < 8; bit++)
            hasher->crc = (hasher->crc >> 1) ^ (hasher->crc & 1 ? CRC_POLYNOMIAL : 0);
    }
}

static void add_quoted(Hasher *hasher, const char *before, const char *name, const char *after)
{
    const char *parts[] = {before, "\"", name, "\"", after};
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
        add(hasher, parts[i]);
}

static bool add_members(Hasher *hasher, const AvroType *type, int depth)
{
    bool is_record = type->kind == AVRO_RECORD;
    add(hasher, "[");
    for (size_t i = 0; i < type->count; i++) {
        const AvroMember *member = &type->members[i];
        add(hasher, i > 0 ? "," : "");
        if (is_record)
            add_quoted(hasher, "{\"name\":", (const char *)member->name.data, ",\"type\":");
        if (!member->type)
            add_quoted(hasher, "", (const char *)member->name.data, "");
        else if (!add_type(hasher, member->type, depth + 1))
            return false;
        add(hasher, is_record ? "}" : "");
    }
    add(hasher, "]");
    return true;
}

/* What follows a complex type's name. */
static bool add_definition(Hasher *hasher, const AvroType *type, int depth)
{
    static const char *const openings[] = {
        [AVRO_RECORD] = "\"type\":\"record\",\"fields\":",
        [AVRO_ENUM] = "\"type\":\"enum\",\"symbols\":",
        [AVRO_FIXED] = "\"type\":\"fixed\",\"size\":",
        [AVRO_ARRAY] = "\"type\":\"array\",\"items\":",
        [AVRO_MAP] = "\"type\":\"map\",\"values\":",
    };
    add(hasher, openings[type->stored_as]);
    if (type->stored_as != AVRO_FIXED)
        return type->items ? add_type(hasher, type->items, depth + 1)
                           : add_members(hasher, type, depth);
    g_autofree char *size = g_strdup_printf("%zu", type->size);
    add(hasher, size);
    return true;
}

static bool add_type(Hasher *hasher, const AvroType *type, int depth)
{
    if (depth > DEPTH_MAX)
        return false;
    if (type->kind == AVRO_UNION)
        return add_members(hasher, type, depth);
    bool is_named = avro_is_named(type);
    if (is_named ? !g_hash_table_add(hasher->spelt, (void *)type) : !type->items) {
        add_quoted(hasher, "", type->name, "");
        return true;
    }
    add(hasher, "{");
    if (is_named)
        add_quoted(hasher, "\"name\":", type->name, ",");
    bool added = add_definition(hasher, type, depth);
    add(hasher, "}");
    return added;
}

bool avro_fingerprint(const AvroType *type, uint64_t *out, Error *err)
{
    g_autoptr(GHashTable) spelt = g_hash_table_new(NULL, NULL);
    Hasher hasher = {CRC_POLYNOMIAL, spelt};
    if (!add_type(&hasher, type, 0))
        return error_set(err, ERROR_TOO_LARGE,
                         "the schema is nested deeper than the limit of %d levels", DEPTH_MAX);
    *out = hasher.crc;
    return true;
}
