/* letter/body/avro/write.c: records, collections, and the choice of a union's branch. */
#include "letter/body/avro/write.h"

#include "letter/body/avro/binary.h"
#include "letter/body/avro/scalar.h"

enum {
    /* Unions within unions are tried in every combination, and defaults hold other defaults. */
    STEPS_MAX = 4 * BODY_PATCHED_VALUES_MAX,
    /* Looking through so many members, or reading so many bytes, is one step. */
    STEP_SIZE = 64,
    PLACE_BYTES_MAX = 200
};

/* How naturally a value has a type. Of a union's branches that hold it, the first rank wins. */
typedef enum {
    RANK_EXACT,
    RANK_GENERAL, /* A string beside an enum, a decimal beside a long, a record with defaults. */
    RANK_LOOSE,   /* A double, or a map. */
    RANK_LAST,    /* A float, base64, or a time as a number. */
    RANK_SPELT,   /* A number in quotes. */
    RANK_NONE,
} Rank;

/* Puts the place before the error. */
static bool fail_here(const AvroWriter *writer)
{
    Error reason = *writer->err;
    return error_set(writer->err, reason.code, "%.*s %s", PLACE_BYTES_MAX,
                     writer->place->len > 0 ? writer->place->str : "the body", reason.message);
}

#define REFUSE(writer, ...)                                                                        \
    (error_set((writer)->err, ERROR_INVALID, __VA_ARGS__) || fail_here(writer))

/* Gives the length that the place had. */
static size_t enter(AvroWriter *writer, Bytes name)
{
    size_t outer = writer->place->len;
    body_place_append(writer->place, bytes_slice(name, 0, PLACE_BYTES_MAX));
    return outer;
}

static bool write_member(AvroWriter *writer, Bytes name, const AvroType *type, const BodyNode *node)
{
    size_t outer = enter(writer, name);
    bool written = avro_write(writer, type, node);
    g_string_truncate(writer->place, outer);
    return written;
}

static bool is_intact(const BodyNode *node)
{
    return !node->is_new && !node->is_changed;
}

/* The type and the bytes that a value was read with, past any union. */
static BodySource bare_source(const BodyNode *node)
{
    BodySource source = node ? node->source : (BodySource){0};
    const AvroType *type = source.type;
    int64_t index = 0;
    if (type && type->kind == AVRO_UNION && avro_take_long(&source.bytes, &index))
        source.type = type->members[index].type;
    return source;
}

/* Its count, when the union has no such branch. */
static size_t index_of_branch(const AvroType *type, const AvroType *branch)
{
    size_t index = 0;
    while (index < type->count && type->members[index].type != branch)
        index++;
    return index;
}

static bool write_default(AvroWriter *writer, const AvroMember *field)
{
    bool was_in_default = writer->is_in_default;
    writer->is_in_default = true;
    bool written = avro_write(writer, field->type, field->default_value);
    writer->is_in_default = was_in_default;
    return written || (writer->err->code == ERROR_INVALID &&
                       REFUSE(writer, "is missing, and its default does not fit its type"));
}

static bool write_missing_field(AvroWriter *writer, const AvroMember *field)
{
    static const BodyNode null = {.json = {sizeof "null" - 1, (uint8_t *)"null"}, .is_new = true};
    size_t outer = enter(writer, field->name);
    bool written = field->default_value ? write_default(writer, field)
                                        : avro_write(writer, field->type, &null);
    if (!written && !field->default_value && writer->err->code == ERROR_INVALID)
        written = REFUSE(writer, "is missing, and has no default");
    g_string_truncate(writer->place, outer);
    return written;
}

static bool has_field(const AvroType *record, Bytes name)
{
    for (size_t i = 0; i < record->count; i++)
        if (bytes_equal(record->members[i].name, name))
            return true;
    return false;
}

static bool take_steps(AvroWriter *writer, size_t size)
{
    writer->steps += 1 + size / STEP_SIZE;
    return writer->steps <= STEPS_MAX ||
           error_set(writer->err, ERROR_TOO_LARGE,
                     "fitting it to its schema takes more than the limit of %d steps", STEPS_MAX);
}

static bool write_record(AvroWriter *writer, const AvroType *type, const BodyNode *node)
{
    if (!body_node_is_object(node))
        return REFUSE(writer, "must be an object with the fields of %.100s", type->name);
    if (!take_steps(writer, type->count * node->count))
        return false;
    for (size_t i = 0; i < node->count; i++) {
        if (!has_field(type, node->members[i]->name)) {
            enter(writer, node->members[i]->name);
            return REFUSE(writer, "is not a field of %.100s", type->name);
        }
    }
    for (size_t i = 0; i < type->count; i++) {
        const AvroMember *field = &type->members[i];
        const BodyNode *member = body_node_member(node, field->name);
        if (member ? !write_member(writer, field->name, field->type, member)
                   : !write_missing_field(writer, field))
            return false;
    }
    return true;
}

static bool write_duration(AvroWriter *writer, const BodyNode *node)
{
    for (size_t i = 0; i < AVRO_DURATION_PARTS; i++) {
        Bytes name = bytes_of_string(avro_duration_names[i]);
        const BodyNode *part = body_node_member(node, name);
        if (!part || node->count != AVRO_DURATION_PARTS)
            return REFUSE(writer, "must be an object with months, days and milliseconds");
        uint64_t value = 0;
        if (!scalar_to_uint(part->json, UINT32_MAX, &value, writer->err)) {
            enter(writer, name);
            return fail_here(writer);
        }
        avro_append_little_endian(writer->out, value, sizeof(uint32_t));
    }
    return true;
}

static bool write_entry(AvroWriter *writer, const AvroType *type, const BodyNode *node)
{
    /* A key that is not UTF-8 differs from the name that it is shown with. */
    const BodyNode *first = node->is_new || node->is_moved ? node->replaced : node;
    if (first && first->source.name.len > 0)
        avro_append_fixed(writer->out, first->source.name);
    else if (bytes_are_utf8(node->name))
        avro_append_bytes(writer->out, node->name);
    else
        return REFUSE(writer, "must have no key with half a surrogate pair");
    return write_member(writer, node->name, type, node);
}

bool avro_write_item(AvroWriter *writer, const AvroType *type, const BodyNode *array, size_t index)
{
    char name[sizeof "18446744073709551615"];
    g_snprintf(name, sizeof name, "%zu", index);
    return write_member(writer, bytes_of_string(name), type, array->members[index]);
}

static bool write_collection(AvroWriter *writer, const AvroType *type, const BodyNode *node)
{
    bool is_map = type->kind == AVRO_MAP;
    if (is_map ? !body_node_is_object(node) : !body_node_is_array(node))
        return REFUSE(writer, "must be an %s", is_map ? "object" : "array");
    if (node->count > 0)
        avro_append_long(writer->out, (int64_t)node->count);
    for (size_t i = 0; i < node->count; i++)
        if (is_map ? !write_entry(writer, type->items, node->members[i])
                   : !avro_write_item(writer, type->items, node, i))
            return false;
    avro_append_long(writer->out, 0);
    return true;
}

static Rank rank_of_number(AvroKind kind)
{
    switch (kind) {
    case AVRO_INT:
    case AVRO_LONG:
        return RANK_EXACT;
    case AVRO_DECIMAL:
    case AVRO_BIG_DECIMAL:
        return RANK_GENERAL;
    case AVRO_DOUBLE:
        return RANK_LOOSE;
    case AVRO_FLOAT:
    case AVRO_TIME:
        return RANK_LAST;
    default:
        return RANK_NONE;
    }
}

static Rank rank_of_string(AvroKind kind, JsonValue json)
{
    switch (kind) {
    case AVRO_ENUM:
    case AVRO_UUID:
    case AVRO_TIME:
        return RANK_EXACT;
    case AVRO_STRING:
        return RANK_GENERAL;
    case AVRO_BYTES:
    case AVRO_FIXED:
        return RANK_LAST;
    default:
        if (rank_of_number(kind) == RANK_NONE)
            return RANK_NONE;
        bool is_not_finite = bytes_is(json, "\"NaN\"") || bytes_has_suffix(json, "Infinity\"");
        return is_not_finite ? MAX(rank_of_number(kind), RANK_LOOSE) : RANK_SPELT;
    }
}

static Rank rank_of(const AvroType *type, const BodyNode *node)
{
    switch (node->json.data[0]) {
    case '{':
        if (type->kind == AVRO_RECORD)
            return type->count == node->count ? RANK_EXACT : RANK_GENERAL;
        return type->kind == AVRO_DURATION ? RANK_EXACT
               : type->kind == AVRO_MAP    ? RANK_LOOSE
                                           : RANK_NONE;
    case '[':
        return type->kind == AVRO_ARRAY ? RANK_EXACT : RANK_NONE;
    case 'n':
        return type->kind == AVRO_NULL ? RANK_EXACT : RANK_NONE;
    case 't':
    case 'f':
        return type->kind == AVRO_BOOLEAN ? RANK_EXACT : RANK_NONE;
    case '"':
        return rank_of_string(type->kind, node->json);
    default:
        return rank_of_number(type->kind);
    }
}

/* Leaves nothing behind when it fails. */
static bool write_branch(AvroWriter *writer, const AvroType *type, size_t index,
                         const BodyNode *node)
{
    size_t size = writer->out->len;
    size_t place = writer->place->len;
    avro_append_long(writer->out, (int64_t)index);
    if (avro_write(writer, type->members[index].type, node))
        return true;
    g_string_truncate(writer->out, size);
    g_string_truncate(writer->place, place);
    return false;
}

static bool refuse_for_union(AvroWriter *writer, const AvroType *type)
{
    g_autoptr(GString) names = g_string_new("");
    for (size_t i = 0; i < type->count && names->len < PLACE_BYTES_MAX; i++)
        g_string_append_printf(names, "%s%.100s", i > 0 ? ", " : "", type->members[i].type->name);
    return REFUSE(writer, "must have one of the types %s", names->str);
}

/* Two records with the same fields, such as a payment and a refund, are not told apart by a guess.
 */
static bool check_no_twin(AvroWriter *writer, const AvroType *type, size_t index,
                          const BodyNode *node)
{
    const AvroType *chosen = type->members[index].type;
    for (size_t i = index + 1; avro_is_named(chosen) && i < type->count; i++) {
        const AvroType *other = type->members[i].type;
        if (!avro_is_named(other) || rank_of(other, node) != rank_of(chosen, node))
            continue;
        if (write_branch(writer, type, i, node))
            return REFUSE(writer, "fits both %.100s and %.100s", chosen->name, other->name);
        if (writer->err->code != ERROR_INVALID)
            return false;
    }
    return true;
}

/* When none holds the value, the reason is that of the branch that it had, or else the likeliest.
 */
static bool write_best_branch(AvroWriter *writer, const AvroType *type, const BodyNode *node)
{
    Error reason = {0};
    size_t old = index_of_branch(type, bare_source(node->replaced).type);
    bool tries_old = old < type->count && rank_of(type->members[old].type, node) < RANK_SPELT;
    if (tries_old) {
        if (write_branch(writer, type, old, node))
            return true;
        if (writer->err->code != ERROR_INVALID)
            return false;
        reason = *writer->err;
    }
    for (Rank rank = 0; rank < RANK_NONE; rank++) {
        for (size_t i = 0; i < type->count; i++) {
            if (rank_of(type->members[i].type, node) != rank || (tries_old && i == old))
                continue;
            if (write_branch(writer, type, i, node))
                return check_no_twin(writer, type, i, node);
            if (writer->err->code != ERROR_INVALID)
                return false;
            reason = reason.code ? reason : *writer->err;
        }
    }
    *writer->err = reason;
    return !reason.code && refuse_for_union(writer, type);
}

static bool write_first_branch(AvroWriter *writer, const AvroType *type, const BodyNode *node)
{
    for (size_t i = 0; i < type->count; i++) {
        if (write_branch(writer, type, i, node))
            return true;
        if (writer->err->code != ERROR_INVALID)
            return false;
    }
    return refuse_for_union(writer, type);
}

static bool write_union(AvroWriter *writer, const AvroType *type, const BodyNode *node)
{
    if (writer->is_in_default)
        return write_first_branch(writer, type, node);
    /* A mistake inside a record must not turn it into another record, or a map. */
    size_t own = index_of_branch(type, bare_source(node).type);
    return own < type->count ? write_branch(writer, type, own, node)
                             : write_best_branch(writer, type, node);
}

static bool write_anew(AvroWriter *writer, const AvroType *type, const BodyNode *node)
{
    switch (writer->is_in_default ? type->stored_as : type->kind) {
    case AVRO_RECORD:
        return write_record(writer, type, node);
    case AVRO_ARRAY:
    case AVRO_MAP:
        return write_collection(writer, type, node);
    case AVRO_UNION:
        return write_union(writer, type, node);
    case AVRO_DURATION:
        return write_duration(writer, node);
    default:
        return avro_write_scalar(type, node->json, writer->is_in_default, writer->out,
                                 writer->err) ||
               fail_here(writer);
    }
}

bool avro_write(AvroWriter *writer, const AvroType *type, const BodyNode *node)
{
    if (writer->out->len > BODY_BYTES_DECODED_MAX)
        return error_set(writer->err, ERROR_TOO_LARGE,
                         "it would be larger than the limit of %d MiB",
                         BODY_BYTES_DECODED_MAX >> 20);
    BodySource source = node->source.type == type ? node->source : bare_source(node);
    if (is_intact(node) && source.type == type) {
        avro_append_fixed(writer->out, source.bytes);
        return take_steps(writer, source.bytes.len / STEP_SIZE);
    }
    /* A union and its branch are two levels here. */
    if (writer->depth > 2 * BODY_DEPTH_MAX + 1)
        return error_set(writer->err, ERROR_TOO_LARGE,
                         "it would be nested deeper than the limit of %d levels", BODY_DEPTH_MAX);
    writer->depth++;
    bool written = take_steps(writer, node->json.len + type->count + type->size) &&
                   write_anew(writer, type, node);
    writer->depth--;
    return written;
}
