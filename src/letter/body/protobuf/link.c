/* letter/body/protobuf/link.c: three passes: naming types, resolving fields, and ordering them. */
#include "letter/body/protobuf/link.h"

#include <string.h>

typedef struct {
    Arena *arena;
    ProtobufSchema *schema;
    GTree *types;   /* Those that have been named so far. */
    GTree *files;   /* The first of each name. */
    GPtrArray *all; /* Also the types that a built-in one stands in for. */
    Error *err;
} Linker;

static const struct {
    const char *syntax;
    ProtobufFeatures features;
} syntaxes[] = {
    {"proto2",
     {{0, PRESENCE_EXPLICIT, ENUM_CLOSED, REPEATED_EXPANDED, UTF8_UNVERIFIED, MESSAGE_PREFIXED}}},
    {"proto3",
     {{0, PRESENCE_IMPLICIT, ENUM_OPEN, REPEATED_PACKED, UTF8_VERIFIED, MESSAGE_PREFIXED}}},
    {"editions",
     {{0, PRESENCE_EXPLICIT, ENUM_OPEN, REPEATED_PACKED, UTF8_VERIFIED, MESSAGE_PREFIXED}}},
};

static void inherit(ProtobufFeatures *features, const ProtobufFeatures *from)
{
    for (size_t i = 0; i < FEATURES_END; i++)
        if (features->values[i] == 0)
            features->values[i] = from->values[i];
}

static bool inherit_from_syntax(ProtobufFile *file, Error *err)
{
    for (size_t i = 0; i < G_N_ELEMENTS(syntaxes); i++) {
        if (g_str_equal(file->syntax, syntaxes[i].syntax)) {
            inherit(&file->scope.features, &syntaxes[i].features);
            return true;
        }
    }
    error_set(err, ERROR_INVALID, "its syntax must be proto2 or proto3, or an edition");
    return protobuf_blame(file, 0, err);
}

/* A name goes into pointers and errors as it is, and must not be taken for a field's number. */
static bool check_name(const char *name, Error *err)
{
    size_t size = strspn(name, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_.");
    if (size == 0 || name[size] != '\0' || g_ascii_isdigit(name[0]))
        return error_set(err, ERROR_INVALID, "a name is missing or has a character that it cannot");
    return size <= SCHEMA_NAME_BYTES_MAX ||
           error_set(err, ERROR_TOO_LARGE, "a name is longer than the limit of %d bytes",
                     SCHEMA_NAME_BYTES_MAX);
}

static const char *name_within(Arena *arena, const ProtobufType *scope, const char *name)
{
    return *scope->name ? arena_printf(arena, "%s.%s", scope->name, name) : name;
}

static const ProtobufType *builtin_type(const Linker *linker, const char *name)
{
    const ProtobufSchema *builtin = linker->schema->builtin;
    return builtin ? protobuf_type_named(builtin, bytes_of_string(name)) : NULL;
}

static bool name_type(Linker *linker, const ProtobufType *scope, ProtobufType *type)
{
    if (!check_name(type->name, linker->err))
        return false;
    type->name = name_within(linker->arena, scope, type->name);
    if (!check_name(type->name, linker->err) || !protobuf_check_size(linker->arena, linker->err))
        return false;
    if (g_tree_lookup(linker->types, type->name))
        return error_set(linker->err, ERROR_INVALID, "%s is defined twice", type->name);
    inherit(&type->features, &type->file->scope.features);
    g_ptr_array_add(linker->all, type);
    /* The code for such a type relies on its fields, so a schema's own copy is not used. */
    const ProtobufType *builtin = builtin_type(linker, type->name);
    if (!builtin || builtin->shown == SHOWN_AS_DECLARED)
        g_tree_insert(linker->types, (char *)type->name, type);
    return true;
}

static bool name_types(Linker *linker, const ProtobufType *scope)
{
    for (size_t i = 0; i < scope->nested_count; i++) {
        ProtobufType *type = scope->nested[i];
        if (!name_type(linker, scope, type))
            return protobuf_blame(type->file, type->line, linker->err);
        if (!name_types(linker, type))
            return false;
    }
    return true;
}

static const ProtobufType *find_type(const Linker *linker, const char *name)
{
    const ProtobufType *own = g_tree_lookup(linker->types, name);
    return own ? own : builtin_type(linker, name);
}

/* Looks in the scope, and then in each one around it. */
static const ProtobufType *resolve(const Linker *linker, const ProtobufType *scope,
                                   const char *name)
{
    if (strlen(name) > SCHEMA_NAME_BYTES_MAX + 1)
        return NULL;
    if (name[0] == '.')
        return find_type(linker, name + 1);
    g_autoptr(GString) candidate = g_string_new(scope->name);
    for (size_t end = candidate->len; end > 0;) {
        g_string_append(g_string_append_c(g_string_truncate(candidate, end), '.'), name);
        const ProtobufType *found = find_type(linker, candidate->str);
        if (found)
            return found;
        const char *dot = memrchr(candidate->str, '.', end);
        end = dot ? (size_t)(dot - candidate->str) : 0;
    }
    return find_type(linker, name);
}

static const char *missing_import(const Linker *linker, const ProtobufFile *file)
{
    for (size_t i = 0; i < file->imports.count; i++) {
        const char *path = file->imports.items[i];
        bool is_built_in = g_str_has_prefix(path, "google/protobuf/") ||
                           g_str_has_prefix(path, "google/type/") ||
                           g_str_has_prefix(path, "confluent/");
        if (!is_built_in && !g_tree_lookup(linker->files, path))
            return path;
    }
    return NULL;
}

static bool refuse_type(const Linker *linker, const ProtobufFile *file, const char *name)
{
    const char *import = missing_import(linker, file);
    name += name[0] == '.';
    if (!import)
        return error_set(linker->err, ERROR_INVALID, "there is no type \"%s\"", name);
    return error_set(linker->err, ERROR_INVALID,
                     "there is no type \"%s\", and the import %s is missing%s", name, import,
                     file->is_descriptor ? ": make the descriptor set with --include_imports"
                                         : ": a descriptor set can hold a file with its imports");
}

static void settle_encoding(const ProtobufType *scope, ProtobufField *field)
{
    inherit(&field->features, &scope->file->scope.features);
    const uint8_t *features = field->features.values;
    bool is_message = field->type->kind == KIND_MESSAGE;
    /* Writers send both parts of a map's entry, even when they are zero. */
    bool is_entry_part = scope->is_map_entry && !field->extendee;
    bool is_group = is_message && features[FEATURE_MESSAGE] == MESSAGE_DELIMITED &&
                    !is_entry_part && !field->type->is_map_entry;
    bool has_presence = features[FEATURE_PRESENCE] != PRESENCE_IMPLICIT || is_message ||
                        field->oneof || is_entry_part;

    field->wire_type = is_group ? WIRE_GROUP : field->type->wire_type;
    field->is_implicit = !field->extendee && (field->is_repeated || !has_presence);
    field->is_required = !field->is_repeated && !field->oneof &&
                         (features[FEATURE_PRESENCE] == PRESENCE_REQUIRED || is_entry_part);
    field->is_packed = field->is_repeated && protobuf_is_number(field->type) &&
                       features[FEATURE_REPEATED] == REPEATED_PACKED;
    field->needs_utf8 = field->type->kind == KIND_STRING && features[FEATURE_UTF8] == UTF8_VERIFIED;
}

static bool resolve_field(Linker *linker, const ProtobufType *scope, ProtobufField *field)
{
    const char *name = (const char *)field->name.data;
    if (!check_name(name, linker->err))
        return false;
    if (field->number == 0 || field->number > FIELD_NUMBER_MAX)
        return error_set(linker->err, ERROR_INVALID, "%s needs a number from 1 to %d", name,
                         FIELD_NUMBER_MAX);
    if (field->oneof > MESSAGE_ONEOFS_MAX)
        return error_set(linker->err, ERROR_TOO_LARGE, "%s has more than the limit of %d oneofs",
                         scope->name, MESSAGE_ONEOFS_MAX);
    if (field->oneof && (field->is_repeated || field->extendee))
        return error_set(linker->err, ERROR_INVALID, "%s cannot be in a oneof", name);
    if (!field->type && !(field->type = resolve(linker, scope, field->type_name)))
        return refuse_type(linker, scope->file, field->type_name);
    settle_encoding(scope, field);
    return true;
}

/* One of a type that the schema lacks is left out. Most are options, which no body has. */
static bool resolve_extension(Linker *linker, const ProtobufType *scope, ProtobufField *field)
{
    const ProtobufType *found = field->extendee ? resolve(linker, scope, field->extendee) : NULL;
    ProtobufType *extended = found ? g_tree_lookup(linker->types, found->name) : NULL;
    if (!extended || extended->kind != KIND_MESSAGE ||
        g_str_has_prefix(extended->name, "google.protobuf."))
        return true;
    if (!resolve_field(linker, scope, field))
        return false;
    const char *name = name_within(linker->arena, scope, (const char *)field->name.data);
    field->name = bytes_of_string(arena_printf(linker->arena, "[%s]", name));
    ARENA_APPEND(linker->arena, extended->fields.items, extended->fields.count, field);
    return protobuf_check_size(linker->arena, linker->err);
}

typedef bool Resolver(Linker *linker, const ProtobufType *scope, ProtobufField *field);

static bool resolve_all(Linker *linker, const ProtobufType *scope, Resolver *resolver)
{
    ProtobufFields fields = resolver == resolve_field ? scope->fields : scope->extensions;
    for (size_t i = 0; i < fields.count; i++)
        if (!resolver(linker, scope, fields.items[i]))
            return protobuf_blame(scope->file, fields.items[i]->line, linker->err);
    for (size_t i = 0; i < scope->nested_count; i++)
        if (!resolve_all(linker, scope->nested[i], resolver))
            return false;
    return true;
}

static int compare_field_names(const void *a, const void *b, void *context G_GNUC_UNUSED)
{
    return bytes_compare((*(ProtobufField **)a)->name, (*(ProtobufField **)b)->name);
}

static int compare_field_numbers(const void *a, const void *b, void *context G_GNUC_UNUSED)
{
    return (int)(*(ProtobufField **)a)->number - (int)(*(ProtobufField **)b)->number;
}

static int compare_values(const void *a, const void *b, void *context G_GNUC_UNUSED)
{
    const ProtobufEnumValue *first = a;
    const ProtobufEnumValue *second = b;
    return (first->number > second->number) - (first->number < second->number);
}

static bool sort_fields(ProtobufType *type, GCompareDataFunc compare, const char *what, Error *err)
{
    ProtobufField **fields = type->fields.items;
    if (type->fields.count > 1)
        g_qsort_with_data(fields, (int)type->fields.count, sizeof(ProtobufField *), compare, NULL);
    for (size_t i = 1; i < type->fields.count; i++)
        if (compare(&fields[i - 1], &fields[i], NULL) == 0)
            return error_set(err, ERROR_INVALID, "%s of %s has the %s of another field",
                             fields[i]->name.data, type->name, what);
    return true;
}

static bool is_proper_entry(const ProtobufType *type)
{
    if (type->fields.count != 2 || type->fields.items[1]->number != ENTRY_VALUE)
        return false;
    const ProtobufField *key = protobuf_part(type, ENTRY_KEY);
    ProtobufKind kind = key->type->kind;
    return key->is_required && protobuf_part(type, ENTRY_VALUE)->is_required &&
           kind != KIND_MESSAGE && kind != KIND_ENUM && kind != KIND_REAL && kind != KIND_BYTES;
}

static bool order_message(Linker *linker, ProtobufType *type)
{
    if (!sort_fields(type, compare_field_names, "name", linker->err) ||
        !sort_fields(type, compare_field_numbers, "number", linker->err))
        return false;
    for (size_t i = 0; i < type->fields.count; i++) {
        ProtobufField *field = type->fields.items[i];
        type->oneof_count = MAX(type->oneof_count, field->oneof);
        if (field->is_implicit)
            ARENA_APPEND(linker->arena, type->implicit.items, type->implicit.count, field);
    }
    return !type->is_map_entry || is_proper_entry(type) ||
           error_set(linker->err, ERROR_INVALID,
                     "the map %s needs a value, and a key that is an integer, a bool or a string",
                     type->name);
}

static bool order_enum(Linker *linker, ProtobufType *type)
{
    for (size_t i = 0; i < type->value_count; i++)
        if (!check_name(type->values[i].name, linker->err))
            return false;
    if (type->value_count > 1)
        g_qsort_with_data(type->values, (int)type->value_count, sizeof *type->values,
                          compare_values, NULL);
    return true;
}

static bool order_types(Linker *linker)
{
    for (guint i = 0; i < linker->all->len; i++) {
        ProtobufType *type = linker->all->pdata[i];
        if (!(type->kind == KIND_ENUM ? order_enum : order_message)(linker, type))
            return protobuf_blame(type->file, type->line, linker->err);
    }
    ProtobufSchema *schema = linker->schema;
    for (GTreeNode *at = g_tree_node_first(linker->types); at; at = g_tree_node_next(at))
        ARENA_APPEND(linker->arena, schema->types, schema->type_count, g_tree_node_value(at));
    return true;
}

/* Sets that were joined, and references that meet again, bring a file twice. */
static void drop_repeated_files(Linker *linker)
{
    ProtobufSchema *schema = linker->schema;
    size_t kept = 0;
    for (size_t i = 0; i < schema->file_count; i++) {
        ProtobufFile *file = schema->files[i];
        if (*file->name && g_tree_lookup(linker->files, file->name))
            continue;
        g_tree_insert(linker->files, (char *)file->name, file);
        schema->files[kept++] = file;
    }
    schema->file_count = kept;
}

static bool name_file(Linker *linker, ProtobufFile *file)
{
    for (size_t i = 0; i < file->imports.count; i++) {
        ProtobufFile *import = g_tree_lookup(linker->files, file->imports.items[i]);
        if (import)
            import->is_imported = true;
    }
    if (*file->scope.name && !check_name(file->scope.name, linker->err))
        return protobuf_blame(file, 0, linker->err);
    return inherit_from_syntax(file, linker->err) && name_types(linker, &file->scope);
}

/* A text is resolved before the next file is named, since its names are relative and a later
 * file's types must not hide those that it means. A set's files may be in any order. */
static bool resolve_files(Linker *linker)
{
    ProtobufFile **files = linker->schema->files;
    size_t count = linker->schema->file_count;
    for (size_t named = 0, resolved = 0; named < count; named++) {
        if (!name_file(linker, files[named]))
            return false;
        bool waits = files[named]->is_descriptor && named + 1 < count;
        for (; !waits && resolved <= named; resolved++)
            if (!resolve_all(linker, &files[resolved]->scope, resolve_field))
                return false;
    }
    for (size_t i = 0; i < count; i++)
        if (!resolve_all(linker, &files[i]->scope, resolve_extension))
            return false;
    return true;
}

bool protobuf_link(Arena *arena, ProtobufSchema *schema, Error *err)
{
    g_autoptr(GTree) types = g_tree_new((GCompareFunc)strcmp);
    g_autoptr(GTree) files = g_tree_new((GCompareFunc)strcmp);
    g_autoptr(GPtrArray) all = g_ptr_array_new();
    Linker linker = {arena, schema, types, files, all, err};
    drop_repeated_files(&linker);
    return resolve_files(&linker) && order_types(&linker);
}
