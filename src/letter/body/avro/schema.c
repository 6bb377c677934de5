/* letter/body/avro/schema.c: a schema's JSON, compiled. It refuses only what would leave the bytes
 * in doubt: writers differ in what else they check, and their bodies must still be read. */
#include "letter/body/avro/types.h"

#include <math.h>
#include <string.h>

#define DAY_NS ((int64_t)DAY_S * SECOND_NS)

const char *const avro_duration_names[] = {"months", "days", "milliseconds"};

/* One for each kind, so that two primitives are the same when their addresses are. */
#define PRIMITIVE(kind_, name_) [kind_] = {.kind = (kind_), .stored_as = (kind_), .name = (name_)}
static const AvroType primitives[] = {
    PRIMITIVE(AVRO_NULL, "null"),   PRIMITIVE(AVRO_BOOLEAN, "boolean"),
    PRIMITIVE(AVRO_INT, "int"),     PRIMITIVE(AVRO_LONG, "long"),
    PRIMITIVE(AVRO_FLOAT, "float"), PRIMITIVE(AVRO_DOUBLE, "double"),
    PRIMITIVE(AVRO_BYTES, "bytes"), PRIMITIVE(AVRO_STRING, "string"),
};

static const struct {
    const char *name;
    AvroKind stored_as;
    AvroKind kind;
    size_t size; /* That a fixed must have, or 0. */
    TimeForm time_form;
    int64_t unit_ns;
} logical_types[] = {
    {"decimal", AVRO_BYTES, .kind = AVRO_DECIMAL},
    {"decimal", AVRO_FIXED, .kind = AVRO_DECIMAL},
    {"big-decimal", AVRO_BYTES, .kind = AVRO_BIG_DECIMAL},
    {"uuid", AVRO_STRING, .kind = AVRO_UUID},
    {"uuid", AVRO_FIXED, AVRO_UUID, .size = AVRO_UUID_BYTES},
    {"duration", AVRO_FIXED, AVRO_DURATION, .size = AVRO_DURATION_PARTS * sizeof(uint32_t)},
    {"date", AVRO_INT, AVRO_TIME, 0, TIME_DATE, DAY_NS},
    {"time-millis", AVRO_INT, AVRO_TIME, 0, TIME_OF_DAY, 1000000},
    {"time-micros", AVRO_LONG, AVRO_TIME, 0, TIME_OF_DAY, 1000},
    {"timestamp-millis", AVRO_LONG, AVRO_TIME, 0, TIME_INSTANT, 1000000},
    {"timestamp-micros", AVRO_LONG, AVRO_TIME, 0, TIME_INSTANT, 1000},
    {"timestamp-nanos", AVRO_LONG, AVRO_TIME, 0, TIME_INSTANT, 1},
    {"local-timestamp-millis", AVRO_LONG, AVRO_TIME, 0, TIME_LOCAL, 1000000},
    {"local-timestamp-micros", AVRO_LONG, AVRO_TIME, 0, TIME_LOCAL, 1000},
    {"local-timestamp-nanos", AVRO_LONG, AVRO_TIME, 0, TIME_LOCAL, 1},
};

typedef enum {
    KEY_TYPE,
    KEY_NAME,
    KEY_NAMESPACE,
    KEY_FIELDS,
    KEY_DEFAULT,
    KEY_SYMBOLS,
    KEY_ITEMS,
    KEY_VALUES,
    KEY_SIZE,
    KEY_LOGICAL_TYPE,
    KEY_PRECISION,
    KEY_SCALE,
    KEY_COUNT
} Key;

static const char *const key_names[KEY_COUNT] = {
    "type",  "name",   "namespace", "fields",      "default",   "symbols",
    "items", "values", "size",      "logicalType", "precision", "scale",
};

/* The object that defines a type or a field. */
typedef struct {
    JsonValue json;
    JsonValue values[KEY_COUNT]; /* Empty where it has none. */
} Definition;

typedef struct {
    Arena *arena;
    Bytes text;
    GTree *types;         /* By full name, from all files so far. */
    GTree *names_in_file; /* Two files may each define a type that they share. */
    size_t parts_left;
    size_t name_bytes;
    Error *err;
} Compiler;

static bool compile_type(Compiler *compiler, JsonValue json, const char *space,
                         const AvroType **out);

/* Adds the line of `json` to the error. */
static bool fail_at(const Compiler *compiler, JsonValue json)
{
    return error_wrap(compiler->err, "line %zu", json_line_of(compiler->text, json.data));
}

#define REFUSE(compiler, json, ...)                                                                \
    (error_set((compiler)->err, ERROR_INVALID, __VA_ARGS__) || fail_at(compiler, json))

static bool count_part(Compiler *compiler)
{
    if (compiler->parts_left == 0)
        return error_set(compiler->err, ERROR_TOO_LARGE,
                         "the schema has more than the limit of %d parts", AVRO_SCHEMA_PARTS_MAX);
    compiler->parts_left--;
    return true;
}

static bool begins_with(JsonValue json, char first)
{
    return json.len > 0 && json.data[0] == first;
}

static Definition definition_of(JsonValue object)
{
    Definition definition = {.json = object};
    for (JsonMember member = {0}; json_next_member(object, &member);)
        for (Key key = 0; key < KEY_COUNT; key++)
            if (json_string_is(member.name, bytes_of_string(key_names[key])))
                definition.values[key] = member.value;
    return definition;
}

/* `first` is the byte that its value must begin with, or 0 for any. */
static bool require(const Compiler *compiler, const Definition *definition, Key key, char first)
{
    JsonValue value = definition->values[key];
    if (value.len == 0)
        return REFUSE(compiler, definition->json, "\"%s\" is missing", key_names[key]);
    return first == 0 || begins_with(value, first) ||
           REFUSE(compiler, value, "\"%s\" must be %s", key_names[key],
                  first == '[' ? "an array" : "a string");
}

static char *text_of(const Compiler *compiler, JsonValue string)
{
    return bytes_to_text(compiler->arena, json_text(compiler->arena, string));
}

/* -1 unless it is a whole number that is not negative. */
static int32_t count_of(JsonValue json)
{
    int64_t count = 0;
    return json.len > 0 && scalar_to_int(json, 0, INT32_MAX, &count, &(Error){0}) ? (int32_t)count
                                                                                  : -1;
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(a, b);
}

/* False when the set has it already. */
static bool add_name(GTree *set, const char *name)
{
    bool is_new = !g_tree_lookup(set, name);
    g_tree_insert(set, (char *)name, (char *)name);
    return is_new;
}

/* A long namespace is repeated in each name, so names count towards the schema's size. */
static bool qualify(Compiler *compiler, const char *space, const char *name, const char **out)
{
    bool is_full = strchr(name, '.') || *space == '\0';
    *out = is_full ? name + (*name == '.') : arena_printf(compiler->arena, "%s.%s", space, name);
    compiler->name_bytes += strlen(*out);
    return compiler->name_bytes <= AVRO_SCHEMA_BYTES_MAX ||
           error_set(compiler->err, ERROR_TOO_LARGE,
                     "the schema's names take more than the limit of %d MiB",
                     AVRO_SCHEMA_BYTES_MAX >> 20);
}

static const char *namespace_of(const Compiler *compiler, const AvroType *type)
{
    const char *dot = strrchr(type->name, '.');
    return dot ? arena_copy(compiler->arena, type->name, (size_t)(dot - type->name)) : "";
}

static bool define_name(Compiler *compiler, const Definition *definition, const char *space,
                        AvroType *type)
{
    if (begins_with(definition->values[KEY_NAMESPACE], '"'))
        space = text_of(compiler, definition->values[KEY_NAMESPACE]);
    JsonValue name = definition->values[KEY_NAME];
    if (!require(compiler, definition, KEY_NAME, '"') ||
        !qualify(compiler, space, text_of(compiler, name), &type->name))
        return false;
    if (!add_name(compiler->names_in_file, type->name))
        return REFUSE(compiler, name, "the type %.100s is defined twice", type->name);
    g_tree_insert(compiler->types, (char *)type->name, type);
    return true;
}

static bool find_type(Compiler *compiler, JsonValue json, const char *space, const AvroType **out)
{
    for (size_t i = 0; i < G_N_ELEMENTS(primitives); i++) {
        if (json_string_is(json, bytes_of_string(primitives[i].name))) {
            *out = &primitives[i];
            return true;
        }
    }
    const char *name = text_of(compiler, json);
    const char *full_name = NULL;
    if (!qualify(compiler, space, name, &full_name))
        return false;
    *out = g_tree_lookup(compiler->types, full_name);
    if (!*out)
        *out = g_tree_lookup(compiler->types, name);
    return *out || REFUSE(compiler, json, "the type %.100s is not defined before this", full_name);
}

static bool compile_field(Compiler *compiler, JsonValue json, const char *space, AvroMember *field)
{
    if (!begins_with(json, '{'))
        return REFUSE(compiler, json, "a field must be an object");
    Definition definition = definition_of(json);
    if (!require(compiler, &definition, KEY_NAME, '"') ||
        !require(compiler, &definition, KEY_TYPE, 0) ||
        !compile_type(compiler, definition.values[KEY_TYPE], space, &field->type))
        return false;
    field->name = bytes_of_string(text_of(compiler, definition.values[KEY_NAME]));
    if (definition.values[KEY_DEFAULT].len > 0)
        field->default_value = body_tree_of_json(compiler->arena, definition.values[KEY_DEFAULT],
                                                 &compiler->parts_left);
    return count_part(compiler);
}

static bool compile_record(Compiler *compiler, const Definition *definition, const char *space,
                           AvroType *type)
{
    if (!define_name(compiler, definition, space, type) ||
        !require(compiler, definition, KEY_FIELDS, '['))
        return false;
    space = namespace_of(compiler, type);
    g_autoptr(GTree) names = g_tree_new(compare_names);
    for (JsonMember item = {0}; json_next_member(definition->values[KEY_FIELDS], &item);) {
        AvroMember field = {0};
        if (!compile_field(compiler, item.value, space, &field))
            return false;
        const char *name = (const char *)field.name.data;
        if (!add_name(names, name))
            return REFUSE(compiler, item.value, "the field %.100s is defined twice", name);
        ARENA_APPEND(compiler->arena, type->members, type->count, field);
    }
    return true;
}

static bool compile_enum(Compiler *compiler, const Definition *definition, const char *space,
                         AvroType *type)
{
    if (!define_name(compiler, definition, space, type) ||
        !require(compiler, definition, KEY_SYMBOLS, '['))
        return false;
    for (JsonMember item = {0}; json_next_member(definition->values[KEY_SYMBOLS], &item);) {
        if (!begins_with(item.value, '"'))
            return REFUSE(compiler, item.value, "a symbol must be a string");
        if (!count_part(compiler))
            return false;
        AvroMember symbol = {.name = bytes_of_string(text_of(compiler, item.value))};
        ARENA_APPEND(compiler->arena, type->members, type->count, symbol);
    }
    return true;
}

static bool compile_fixed(Compiler *compiler, const Definition *definition, const char *space,
                          AvroType *type)
{
    if (!define_name(compiler, definition, space, type))
        return false;
    int32_t size = count_of(definition->values[KEY_SIZE]);
    if (size < 0 || size > BODY_BYTES_DECODED_MAX)
        return REFUSE(compiler, definition->json, "\"size\" must be a number from 0 to %d",
                      BODY_BYTES_DECODED_MAX);
    type->size = (size_t)size;
    return true;
}

static bool compile_collection(Compiler *compiler, const Definition *definition, const char *space,
                               AvroType *type)
{
    Key key = type->kind == AVRO_ARRAY ? KEY_ITEMS : KEY_VALUES;
    return require(compiler, definition, key, 0) &&
           compile_type(compiler, definition->values[key], space, &type->items);
}

static const struct {
    const char *name;
    AvroKind kind;
    bool (*compile)(Compiler *, const Definition *, const char *space, AvroType *);
} complex_types[] = {
    {"record", AVRO_RECORD, compile_record},   {"error", AVRO_RECORD, compile_record},
    {"enum", AVRO_ENUM, compile_enum},         {"fixed", AVRO_FIXED, compile_fixed},
    {"array", AVRO_ARRAY, compile_collection}, {"map", AVRO_MAP, compile_collection},
};

static bool take_precision(const Definition *definition, AvroType *type)
{
    JsonValue scale = definition->values[KEY_SCALE];
    type->precision = count_of(definition->values[KEY_PRECISION]);
    type->scale = scale.len > 0 ? count_of(scale) : 0;
    double digits_that_fit = (8 * (double)type->size - 1) * log10(2);
    return type->precision > 0 && type->scale >= 0 && type->scale <= type->precision &&
           (type->stored_as != AVRO_FIXED || type->precision <= digits_that_fit);
}

/* As the specification asks, one that is unknown or invalid leaves the type as it is stored. */
static bool add_logical_type(const Definition *definition, AvroType *type)
{
    JsonValue name = definition->values[KEY_LOGICAL_TYPE];
    for (size_t i = 0; begins_with(name, '"') && i < G_N_ELEMENTS(logical_types); i++) {
        if (logical_types[i].stored_as != type->kind ||
            !json_string_is(name, bytes_of_string(logical_types[i].name)))
            continue;
        if (logical_types[i].kind == AVRO_DECIMAL ? !take_precision(definition, type)
                                                  : logical_types[i].size != type->size)
            return false;
        type->kind = logical_types[i].kind;
        type->time_form = logical_types[i].time_form;
        type->unit_ns = logical_types[i].unit_ns;
        return true;
    }
    return false;
}

static AvroType *type_new(const Compiler *compiler, AvroKind kind, const char *name)
{
    AvroType type = {.kind = kind, .stored_as = kind, .name = name};
    return arena_copy(compiler->arena, &type, sizeof type);
}

static bool compile_object(Compiler *compiler, JsonValue json, const char *space,
                           const AvroType **out)
{
    Definition definition = definition_of(json);
    if (!require(compiler, &definition, KEY_TYPE, 0))
        return false;
    JsonValue word = definition.values[KEY_TYPE];
    for (size_t i = 0; begins_with(word, '"') && i < G_N_ELEMENTS(complex_types); i++) {
        if (!json_string_is(word, bytes_of_string(complex_types[i].name)))
            continue;
        AvroType *type = type_new(compiler, complex_types[i].kind, complex_types[i].name);
        *out = type;
        if (!complex_types[i].compile(compiler, &definition, space, type))
            return false;
        add_logical_type(&definition, type);
        return true;
    }
    if (!compile_type(compiler, word, space, out))
        return false;
    AvroType logical = **out;
    if (!avro_is_named(&logical) && add_logical_type(&definition, &logical))
        *out = arena_copy(compiler->arena, &logical, sizeof logical);
    return true;
}

static bool compile_union(Compiler *compiler, JsonValue json, const char *space,
                          const AvroType **out)
{
    AvroType *type = type_new(compiler, AVRO_UNION, "union");
    for (JsonMember item = {0}; json_next_member(json, &item);) {
        AvroMember branch = {0};
        if (!compile_type(compiler, item.value, space, &branch.type))
            return false;
        if (branch.type->kind == AVRO_UNION)
            return REFUSE(compiler, item.value, "a union cannot hold another union");
        ARENA_APPEND(compiler->arena, type->members, type->count, branch);
    }
    *out = type;
    return true;
}

/* json_scan has limited the depth. */
static bool compile_type(Compiler *compiler, JsonValue json, const char *space,
                         const AvroType **out)
{
    if (!count_part(compiler))
        return false;
    switch (json.data[0]) {
    case '"':
        return find_type(compiler, json, space, out);
    case '{':
        return compile_object(compiler, json, space, out);
    case '[':
        return compile_union(compiler, json, space, out);
    default:
        return REFUSE(compiler, json, "a type must be a name in quotes, an object or an array");
    }
}

/* Java's parser takes comments, so schema files have them. The lines keep their numbers. */
static Bytes without_comments(Arena *arena, Bytes text)
{
    Bytes copy = bytes_copy(arena, text);
    bool is_in_string = false;
    for (char *at = (char *)copy.data; *at != '\0'; at++) {
        if (is_in_string && at[0] == '\\' && at[1] != '\0') {
            at++;
        } else if (at[0] == '"') {
            is_in_string = !is_in_string;
        } else if (!is_in_string && at[0] == '/' && (at[1] == '/' || at[1] == '*')) {
            const char *last = at[1] == '/' ? strchrnul(at, '\n') - 1 : strstr(at + 2, "*/");
            if (!last)
                break;
            for (char *end = (char *)last + (at[1] == '*'), *blank = at; blank <= end; blank++)
                *blank = *blank == '\n' ? '\n' : ' ';
        }
    }
    return copy;
}

static bool compile_file(Compiler *compiler, Bytes text, const AvroType **out)
{
    g_autoptr(GTree) names = g_tree_new(compare_names);
    compiler->names_in_file = names;
    compiler->text = without_comments(compiler->arena, text);
    JsonValue root;
    return json_scan_or_explain(compiler->text, &root, compiler->err) &&
           compile_type(compiler, root, "", out);
}

bool avro_compile(Arena *arena, const AvroFile *files, size_t count, const AvroType **out,
                  Error *err)
{
    g_assert(count > 0);
    g_autoptr(GTree) types = g_tree_new(compare_names);
    Compiler compiler = {
        .arena = arena, .types = types, .parts_left = AVRO_SCHEMA_PARTS_MAX, .err = err};
    for (size_t i = 0, size = 0; i < count; i++) {
        size += files[i].text.len;
        if (size > AVRO_SCHEMA_BYTES_MAX)
            return error_set(err, ERROR_TOO_LARGE, "the schema is larger than the limit of %d MiB",
                             AVRO_SCHEMA_BYTES_MAX >> 20);
        if (!compile_file(&compiler, files[i].text, out))
            return i + 1 < count && error_wrap(err, "its reference %.100s", files[i].name);
    }
    return true;
}
