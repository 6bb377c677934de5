/* letter/body/protobuf/write.c: a changed message is its old records in their old order, without
 * those of the fields that the patch touched. Each of these is written where its first one was. */
#include "letter/body/protobuf/write.h"

#include "base/text/nearest.h"
#include "letter/body/protobuf/records.h"
#include "letter/body/protobuf/scalar.h"

#include <string.h>

enum {
    PLACE_BYTES_MAX = 200
};

typedef struct {
    const ProtobufSchema *schema;
    Arena *arena;
    GString *out;
    GString *place;
    Error *err;
} Writer;

/* A field that a message is to have. */
typedef struct {
    uint32_t number;
    const ProtobufField *field; /* NULL for an unknown one, which can only be kept. */
    const BodyNode *node;
    bool is_named;         /* Its name is a step of the place: not so in a built-in type. */
    bool is_kept;          /* Its old records stay. */
    const WireRecord *old; /* The first of them. */
} Member;

typedef struct {
    Member *items;
    size_t count;
} Members;

static bool write_content(Writer *writer, const ProtobufField *field, const BodyNode *node);

/* Puts the place before the error. */
static bool fail_here(const Writer *writer)
{
    Error reason = *writer->err;
    return error_set(writer->err, reason.code, "%.*s %s", PLACE_BYTES_MAX,
                     writer->place->len > 0 ? writer->place->str : "the body", reason.message);
}

#define REFUSE(writer, ...)                                                                        \
    (error_set((writer)->err, ERROR_INVALID, __VA_ARGS__) || fail_here(writer))

/* Gives the length to go back to. */
static size_t enter(Writer *writer, Bytes name)
{
    size_t outer = writer->place->len;
    body_place_append(writer->place, bytes_slice(name, 0, PLACE_BYTES_MAX));
    return outer;
}

static void append(Writer *writer, Bytes bytes)
{
    g_string_append_len(writer->out, (const char *)bytes.data, (gssize)bytes.len);
}

static bool is_untouched(const BodyNode *node)
{
    return !node->is_new && !node->is_moved && !node->is_changed;
}

static bool was_read_as(const BodyNode *node, const ProtobufType *type)
{
    const ProtobufField *field = node->source.type;
    return field && field->type == type;
}

static bool is_zero(const GString *out, size_t start, WireType wire_type)
{
    Bytes content = bytes_of(out->str + start, out->len - start);
    return wire_type == WIRE_LENGTH ? content.len == 0 : protobuf_bits(wire_type, content) == 0;
}

static bool write_record(Writer *writer, const ProtobufField *field, const BodyNode *node)
{
    size_t start = writer->out->len;
    if (!write_content(writer, field, node))
        return false;
    if (field->is_implicit && !field->is_repeated && is_zero(writer->out, start, field->wire_type))
        g_string_truncate(writer->out, start);
    else
        protobuf_wrap(writer->out, start, field->number, field->wire_type);
    return true;
}

static bool write_item(Writer *writer, const ProtobufField *field, const BodyNode *item,
                       bool is_packed)
{
    if (is_packed)
        return write_content(writer, field, item);
    if (item->source.type != field || item->source.name.len == 0 || !is_untouched(item))
        return write_record(writer, field, item);
    append(writer, item->source.name);
    return true;
}

/* A list of numbers stays packed or unpacked, as it was. */
static bool write_list(Writer *writer, const Member *member)
{
    const ProtobufField *field = member->field;
    const BodyNode *list = member->node;
    if (!body_node_is_array(list))
        return REFUSE(writer, "must be an array");
    bool is_packed = member->old ? member->old->wire_type != field->wire_type : field->is_packed;
    size_t start = writer->out->len;
    for (size_t i = 0; i < list->count; i++) {
        size_t outer = writer->place->len;
        g_string_append_printf(writer->place, "/%zu", i);
        if (!write_item(writer, field, list->members[i], is_packed))
            return false;
        g_string_truncate(writer->place, outer);
    }
    if (is_packed && list->count > 0)
        protobuf_wrap(writer->out, start, field->number, WIRE_LENGTH);
    return true;
}

static bool write_members(Writer *writer, const ProtobufType *type, Members members, Bytes old);

static Member part(const ProtobufType *type, uint32_t number, const BodyNode *node)
{
    return (Member){number, protobuf_part(type, number), node, .is_kept = !node};
}

static bool write_entry(Writer *writer, const ProtobufField *field, const BodyNode *value)
{
    const ProtobufType *type = field->type;
    const BodyNode *first = value->is_new || value->is_moved ? value->replaced : value;
    Bytes rest = first && first->source.type == protobuf_part(type, ENTRY_VALUE)
                     ? first->source.name
                     : BYTES("");
    WireRecord old = {0};
    bool has_old = protobuf_take_record(&rest, &old) && old.number == field->number;
    if (has_old && is_untouched(value)) {
        append(writer, old.whole);
        return true;
    }

    BodyNode key = {.is_new = true};
    if (!has_old && !protobuf_key_of_name(writer->arena, protobuf_part(type, ENTRY_KEY)->type,
                                          value->name, &key.json, writer->err))
        return fail_here(writer);
    Member parts[] = {part(type, ENTRY_KEY, has_old ? NULL : &key), part(type, ENTRY_VALUE, value)};
    size_t start = writer->out->len;
    if (!write_members(writer, type, (Members){parts, 2}, has_old ? old.content : BYTES("")))
        return false;
    protobuf_wrap(writer->out, start, field->number, WIRE_LENGTH);
    return true;
}

static bool write_map(Writer *writer, const ProtobufField *field, const BodyNode *map)
{
    if (!body_node_is_object(map))
        return REFUSE(writer, "must be an object");
    for (size_t i = 0; i < map->count; i++) {
        size_t outer = enter(writer, map->members[i]->name);
        if (!write_entry(writer, field, map->members[i]))
            return false;
        g_string_truncate(writer->place, outer);
    }
    return true;
}

static bool write_member(Writer *writer, const Member *member)
{
    const ProtobufField *field = member->field;
    size_t outer = member->is_named ? enter(writer, field->name) : writer->place->len;
    bool is_written = protobuf_is_map(field) ? write_map(writer, field, member->node)
                      : field->is_repeated   ? write_list(writer, member)
                                             : write_record(writer, field, member->node);
    g_string_truncate(writer->place, outer);
    return is_written;
}

static int compare_members(const void *a, const void *b)
{
    return (int)((const Member *)a)->number - (int)((const Member *)b)->number;
}

static Member *member_numbered(Members members, uint32_t number)
{
    return bsearch(&(Member){.number = number}, members.items, members.count, sizeof(Member),
                   compare_members);
}

/* Besides the kept members' records, these stay: a oneof's overridden ones while the member that
 * overrode them does, and unknown ones in a map's entry, which are not shown. */
static bool stays(const ProtobufType *type, Members members, const Occurrence *record)
{
    if (!record->field && type->is_map_entry)
        return true;
    if (!record->is_overridden) {
        const Member *member = member_numbered(members, record->wire.number);
        return member && member->is_kept;
    }
    for (size_t i = 0; i < members.count; i++)
        if (members.items[i].field && members.items[i].field->oneof == record->field->oneof)
            return members.items[i].is_kept;
    return false;
}

/* A required field that the message lacked all along is no fault of the patch. */
static bool check_required(Writer *writer, const ProtobufType *type, Members members,
                           const Occurrences *old)
{
    size_t count = old->count > 0 ? old->count : type->fields.count;
    for (size_t i = 0; i < count; i++) {
        const ProtobufField *field = old->count > 0 ? old->items[i].field : type->fields.items[i];
        if (field && field->is_required && !member_numbered(members, field->number))
            return REFUSE(writer, "must have the required field %s", field->name.data);
    }
    return true;
}

/* Writes the members from `*next` on that had no records, as far as they come before `number`. */
static bool write_added(Writer *writer, Members members, size_t *next, uint32_t number)
{
    for (; *next < members.count && members.items[*next].number < number; ++*next) {
        const Member *member = &members.items[*next];
        if (!member->is_kept && !member->old && !write_member(writer, member))
            return false;
    }
    return true;
}

/* `members` is ordered by number. */
static bool write_members(Writer *writer, const ProtobufType *type, Members members, Bytes old)
{
    g_auto(MessageRecords) records;
    protobuf_records_init(&records);
    if (!protobuf_records_read(type, old, SIZE_MAX, &records, writer->err) ||
        !check_required(writer, type, members, &records.list))
        return false;
    for (size_t i = records.list.count; i-- > 0;) {
        Member *member = member_numbered(members, records.list.items[i].wire.number);
        if (member)
            member->old = &records.list.items[i].wire;
    }

    size_t next = 0;
    for (size_t i = 0; i < records.list.count; i++) {
        const Occurrence *record = &records.list.items[i];
        const Member *member = member_numbered(members, record->wire.number);
        if (!write_added(writer, members, &next, record->wire.number))
            return false;
        if (stays(type, members, record))
            append(writer, record->wire.whole);
        else if (member && !member->is_kept && member->old == &record->wire &&
                 !write_member(writer, member))
            return false;
    }
    return write_added(writer, members, &next, UINT32_MAX);
}

static bool refuse_name(Writer *writer, const ProtobufType *type, Bytes name)
{
    const char **names = ARENA_NEW(writer->arena, const char *, type->fields.count + 1);
    for (size_t i = 0; i < type->fields.count; i++)
        names[i] = (const char *)type->fields.items[i]->name.data;
    const char *nearest = nearest_name(bytes_to_text(writer->arena, name), names);
    enter(writer, name);
    if (!nearest)
        return REFUSE(writer, "is not a field of %s", type->name);
    return REFUSE(writer, "is not a field of %s: did you mean %s?", type->name, nearest);
}

/* Null unsets a field, unless the field would then read as zero, or can hold a null. */
static bool is_unset(const Member *member)
{
    const ProtobufField *field = member->field;
    return field && bytes_is(member->node->json, "null") && !field->is_implicit &&
           field->type->shown != SHOWN_AS_JSON && field->type->shown != SHOWN_AS_NULL;
}

static bool check_exclusive(Writer *writer, const ProtobufType *type, Members members)
{
    g_autofree const ProtobufField **chosen = g_new0(const ProtobufField *, type->oneof_count + 1);
    for (size_t i = 0; i < members.count; i++) {
        const ProtobufField *field = members.items[i].field;
        if (i > 0 && members.items[i - 1].number == members.items[i].number)
            return REFUSE(writer, "must have the field %u only once", members.items[i].number);
        if (!field || !field->oneof)
            continue;
        if (chosen[field->oneof])
            return REFUSE(writer, "cannot have both %s and %s, which are in one oneof",
                          chosen[field->oneof]->name.data, field->name.data);
        chosen[field->oneof] = field;
    }
    return true;
}

/* `old` is the content that the object was read from as this type, or NULL. */
static bool write_object(Writer *writer, const ProtobufType *type, const BodyNode *object,
                         const BodyNode *skipped, const Bytes *old)
{
    g_autofree Member *items = g_new(Member, object->count + 1);
    Members members = {items, 0};
    for (size_t i = 0; i < object->count; i++) {
        const BodyNode *node = object->members[i];
        Member member = {.field = protobuf_field_named(type, node->name),
                         .node = node,
                         .is_named = true,
                         .is_kept = old && is_untouched(node)};
        if (node == skipped || is_unset(&member))
            continue;
        if (!member.field && !member.is_kept)
            return refuse_name(writer, type, node->name);
        member.number = member.field ? member.field->number
                                     : (uint32_t)strtoul((const char *)node->name.data, NULL, 10);
        items[members.count++] = member;
    }
    qsort(items, members.count, sizeof *items, compare_members);
    return check_exclusive(writer, type, members) &&
           write_members(writer, type, members, old ? *old : BYTES(""));
}

/* For an Any whose type is not known, or has no fields to show. */
static bool write_held_value(Writer *writer, const ProtobufField *field, const BodyNode *any)
{
    const BodyNode *value = body_node_member(any, BYTES("value"));
    if (!value || any->count != 2)
        return REFUSE(writer, field->type->kind == KIND_BYTES
                                  ? "must have an @type that the schema knows, or only a value"
                                  : "must have only an @type and a value");
    size_t outer = enter(writer, value->name);
    bool is_written = write_content(writer, field, value);
    g_string_truncate(writer->place, outer);
    return is_written;
}

static bool write_held(Writer *writer, const ProtobufType *any, const BodyNode *node,
                       const BodyNode *url)
{
    const ProtobufSchema *schema = writer->schema;
    const ProtobufType *held = protobuf_type_named(schema, json_text(writer->arena, url->json));
    if (!held || held->kind != KIND_MESSAGE)
        return write_held_value(writer, protobuf_part(any, ANY_VALUE), node);
    if (held->shown != SHOWN_AS_DECLARED)
        return write_held_value(writer, &held->whole, node);
    Bytes source = was_read_as(node, any) ? node->source.bytes : BYTES("");
    Bytes old = protobuf_last_content(source, ANY_VALUE);
    bool keeps_type = held == protobuf_type_named(schema, protobuf_last_content(source, ANY_URL));
    return write_object(writer, held, node, url, keeps_type ? &old : NULL);
}

static bool write_any(Writer *writer, const ProtobufType *type, const BodyNode *node)
{
    const BodyNode *url = body_node_member(node, BYTES("@type"));
    if (node->count == 0)
        return true;
    if (!url || url->json.data[0] != '"')
        return REFUSE(writer, "must have an @type, which is a string");
    if (!write_record(writer, protobuf_part(type, ANY_URL), url))
        return false;
    size_t start = writer->out->len;
    if (!write_held(writer, type, node, url))
        return false;
    if (writer->out->len > start)
        protobuf_wrap(writer->out, start, ANY_VALUE, WIRE_LENGTH);
    return true;
}

static uint32_t number_in_json_value(JsonValue json)
{
    switch (json.data[0]) {
    case 'n':
        return JSON_VALUE_NULL;
    case '"':
        return JSON_VALUE_STRING;
    case 't':
    case 'f':
        return JSON_VALUE_BOOL;
    case '{':
        return JSON_VALUE_STRUCT;
    case '[':
        return JSON_VALUE_LIST;
    default:
        return JSON_VALUE_NUMBER;
    }
}

static bool write_message(Writer *writer, const ProtobufType *type, const BodyNode *node)
{
    if (type->shown == SHOWN_AS_ONLY_FIELD || type->shown == SHOWN_AS_JSON) {
        uint32_t number = type->shown == SHOWN_AS_JSON ? number_in_json_value(node->json) : 1;
        Member only = part(type, number, node);
        return write_member(writer, &only);
    }
    if (body_node_is_object(node) && type->shown == SHOWN_AS_ANY)
        return write_any(writer, type, node);
    if (body_node_is_object(node))
        return write_object(writer, type, node, NULL,
                            was_read_as(node, type) ? &node->source.bytes : NULL);
    if (type->shown == SHOWN_AS_DECLARED || type->shown == SHOWN_AS_ANY)
        return REFUSE(writer, "must be an object with the fields of %s", type->name);
    return protobuf_write_scalar(writer->arena, type, node, writer->out, writer->err) ||
           fail_here(writer);
}

/* A value that was only moved keeps its bytes, wherever its type fits. */
static bool write_content(Writer *writer, const ProtobufField *field, const BodyNode *node)
{
    const ProtobufType *type = field->type;
    Bytes source = node->source.bytes;
    if (writer->out->len > BODY_BYTES_DECODED_MAX)
        return error_set(writer->err, ERROR_TOO_LARGE,
                         "the patch makes it larger than the limit of %d MiB",
                         BODY_BYTES_DECODED_MAX >> 20);
    if (was_read_as(node, type) && !node->is_changed &&
        (source.len > 0 || !protobuf_is_number(type))) {
        append(writer, source);
        return !field->needs_utf8 || bytes_are_utf8(source) || REFUSE(writer, "must be UTF-8");
    }
    if (type->kind == KIND_MESSAGE)
        return write_message(writer, type, node);
    return protobuf_write_scalar(writer->arena, type, node, writer->out, writer->err) ||
           fail_here(writer);
}

bool protobuf_write(const ProtobufSchema *schema, const ProtobufType *type, const BodyNode *root,
                    GString *out, Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(GString) place = g_string_new("");
    Writer writer = {schema, arena, out, place, err};
    return write_content(&writer, &type->whole, root);
}
