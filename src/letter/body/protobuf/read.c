/* letter/body/protobuf/read.c: shows each field once, in the order of their numbers, however its
 * records lie on the wire. */
#include "letter/body/protobuf/read.h"

#include "letter/body/protobuf/records.h"
#include "letter/body/protobuf/scalar.h"

#include <string.h>

enum {
    /* The memory for a record, which counts against the writer's limit. */
    RECORD_COST_BYTES = 64,
    /* Deeper than this, an unknown field is not tried as a message. */
    GUESS_DEPTH_MAX = 32
};

typedef struct {
    const ProtobufSchema *schema;
    BodyWriter *out;
    size_t records_left; /* For those of one message and all the messages around it. */
    size_t rereads_left; /* Bytes: a group is passed over first, and a merged message is copied. */
} Reader;

static const ProtobufType unknown_type = {.name = "message", .wire_type = WIRE_LENGTH};
static const Occurrences absent = {0};

static bool read_message(Reader *reader, const ProtobufType *type, Bytes content);

/* The caller gives the records back to `records_left`. */
static bool split(Reader *reader, const ProtobufType *type, Bytes content, MessageRecords *records)
{
    Error *err = reader->out->err;
    if (!protobuf_records_read(type, content, reader->records_left, records, err))
        return err->code == ERROR_TOO_LARGE &&
               error_set(err, ERROR_TOO_LARGE,
                         "a message in it has more than the limit of %zu fields and list items",
                         reader->out->bytes_max / RECORD_COST_BYTES);
    protobuf_records_order(&records->list);
    reader->records_left -= records->list.count;
    return true;
}

static bool reread(Reader *reader, size_t size)
{
    if (size > reader->rereads_left)
        return error_set(reader->out->err, ERROR_TOO_LARGE,
                         "its groups and merged messages take more than the limit of %zu MiB",
                         reader->out->bytes_max >> 20);
    reader->rereads_left -= size;
    return true;
}

static bool read_value(Reader *reader, const ProtobufField *field, Bytes content, Bytes record)
{
    bool is_read = field->type->kind == KIND_MESSAGE
                       ? (field->wire_type != WIRE_GROUP || reread(reader, content.len)) &&
                             read_message(reader, field->type, content)
                       : protobuf_read_scalar(field, content, reader->out);
    if (is_read)
        body_note_source(reader->out, (BodySource){content, record, field});
    return is_read;
}

/* To merge messages is to join their bytes. */
static bool read_merged(Reader *reader, const ProtobufField *field, Occurrences parts)
{
    size_t size = 0;
    for (size_t i = 0; i < parts.count; i++)
        size += parts.items[i].wire.content.len;
    if (!reread(reader, size))
        return false;
    Bytes merged = {0, arena_alloc(reader->out->arena, size, 1)};
    for (size_t i = 0; i < parts.count; i++) {
        Bytes part = parts.items[i].wire.content;
        memcpy(merged.data + merged.len, part.data, part.len);
        merged.len += part.len;
    }
    return read_value(reader, field, merged, BYTES(""));
}

static bool read_single(Reader *reader, const ProtobufField *field, Occurrences records)
{
    if (records.count == 0)
        return read_value(reader, field, BYTES(""), BYTES(""));
    if (records.count > 1 && field->type->kind == KIND_MESSAGE)
        return read_merged(reader, field, records);
    const WireRecord *last = &records.items[records.count - 1].wire;
    return read_value(reader, field, last->content, last->whole);
}

static bool read_packed(Reader *reader, const ProtobufField *field, Bytes rest)
{
    for (Bytes item; rest.len > 0;) {
        if (!protobuf_take_number(&rest, field->wire_type, &item))
            return error_set(reader->out->err, ERROR_INVALID, "the list %s is cut short",
                             field->name.data);
        if (!read_value(reader, field, item, BYTES("")))
            return false;
    }
    return true;
}

static bool read_list(Reader *reader, const ProtobufField *field, Occurrences records)
{
    bool is_read = body_open_array(reader->out);
    for (size_t i = 0; is_read && i < records.count; i++) {
        const WireRecord *record = &records.items[i].wire;
        is_read = record->wire_type == field->wire_type
                      ? read_value(reader, field, record->content, record->whole)
                      : read_packed(reader, field, record->content);
    }
    return is_read && body_close_array(reader->out);
}

/* Of an ordered list. */
static Occurrences records_of(Occurrences rest, uint32_t number)
{
    while (rest.count > 0) {
        Occurrences records = protobuf_records_take_field(&rest);
        if (records.items[0].wire.number == number)
            return records;
    }
    return absent;
}

static Bytes content_of(Occurrences ordered, uint32_t number)
{
    Occurrences records = records_of(ordered, number);
    return records.count > 0 ? records.items[records.count - 1].wire.content : BYTES("");
}

static bool read_entry(Reader *reader, const ProtobufType *type, const WireRecord *entry)
{
    g_auto(MessageRecords) parts;
    protobuf_records_init(&parts);
    BodyWriter *out = reader->out;
    if (!split(reader, type, entry->content, &parts) ||
        !protobuf_read_key(protobuf_part(type, ENTRY_KEY), content_of(parts.list, ENTRY_KEY),
                           out) ||
        !read_single(reader, protobuf_part(type, ENTRY_VALUE), records_of(parts.list, ENTRY_VALUE)))
        return false;
    if (out->builds_tree)
        out->last->source.name = entry->whole;
    reader->records_left += parts.list.count;
    return true;
}

static bool read_map(Reader *reader, const ProtobufField *field, Occurrences entries)
{
    protobuf_records_override_keys(entries);
    bool is_read = body_open_object(reader->out);
    for (size_t i = 0; is_read && i < entries.count; i++)
        is_read = entries.items[i].is_overridden ||
                  read_entry(reader, field->type, &entries.items[i].wire);
    return is_read && body_close_object(reader->out);
}

static bool read_field(Reader *reader, const ProtobufField *field, Occurrences records)
{
    if (!field->is_repeated)
        return read_single(reader, field, records);
    return (protobuf_is_map(field) ? read_map : read_list)(reader, field, records);
}

static bool looks_like_text(Bytes content)
{
    for (size_t i = 0; i < content.len; i++)
        if (content.data[i] < ' ' && (i == 0 || !g_ascii_isspace(content.data[i])))
            return false;
    return bytes_are_utf8(content);
}

static bool looks_like_message(Bytes content)
{
    for (WireRecord record; content.len > 0;)
        if (!protobuf_take_record(&content, &record))
            return false;
    return true;
}

/* Without its type this is a guess, made so that a search can find the numbers inside. */
static bool read_unknown_value(Reader *reader, const WireRecord *record)
{
    BodyWriter *out = reader->out;
    Bytes content = record->content;
    if (record->wire_type != WIRE_LENGTH && record->wire_type != WIRE_GROUP)
        return body_put_uint(out, protobuf_bits(record->wire_type, content));
    if (record->wire_type == WIRE_LENGTH && looks_like_text(content))
        return body_put_text(out, content);
    if (out->depth < GUESS_DEPTH_MAX && content.len <= reader->rereads_left &&
        looks_like_message(content))
        return reread(reader, content.len) && read_message(reader, &unknown_type, content);
    return body_put_binary(out, content);
}

static bool read_unknown(Reader *reader, Occurrences records)
{
    char name[sizeof "536870911"];
    g_snprintf(name, sizeof name, "%u", records.items[0].wire.number);
    bool is_read =
        body_put_name(reader->out, bytes_of_string(name)) && body_open_array(reader->out);
    for (size_t i = 0; is_read && i < records.count; i++)
        is_read = read_unknown_value(reader, &records.items[i].wire);
    return is_read && body_close_array(reader->out);
}

/* An extension's list is shown only when it has items. */
static bool has_value(const ProtobufField *field, Occurrences records)
{
    if (field->is_implicit)
        return true;
    for (size_t i = 0; i < records.count; i++)
        if (records.items[i].wire.wire_type == field->wire_type ||
            records.items[i].wire.content.len > 0)
            return true;
    return false;
}

static bool read_member(Reader *reader, const ProtobufField *field, Occurrences records)
{
    if (!field)
        return read_unknown(reader, records);
    return !has_value(field, records) ||
           (body_put_name(reader->out, field->name) && read_field(reader, field, records));
}

/* Walks the records and the implicit fields side by side, since both are ordered. */
static bool read_members(Reader *reader, const ProtobufType *type, Occurrences rest)
{
    for (size_t implicit = 0; rest.count > 0 || implicit < type->implicit.count;) {
        const ProtobufField *field =
            implicit < type->implicit.count ? type->implicit.items[implicit] : NULL;
        uint32_t next_number = rest.count > 0 ? rest.items[0].wire.number : UINT32_MAX;
        Occurrences records = absent;
        implicit += field && field->number <= next_number;
        if (!field || next_number <= field->number) {
            records = protobuf_records_take_field(&rest);
            field = records.items[0].field;
        }
        if (!read_member(reader, field, records))
            return false;
    }
    return true;
}

static bool read_held_members(Reader *reader, const ProtobufType *type, Bytes content)
{
    if (type->shown != SHOWN_AS_DECLARED)
        return body_put_name(reader->out, BYTES("value")) &&
               read_value(reader, &type->whole, content, BYTES(""));
    g_auto(MessageRecords) records;
    protobuf_records_init(&records);
    if (!split(reader, type, content, &records) || !read_members(reader, type, records.list))
        return false;
    reader->records_left += records.list.count;
    return true;
}

static bool read_any(Reader *reader, const ProtobufType *any, Occurrences parts)
{
    BodyWriter *out = reader->out;
    if (!body_open_object(out))
        return false;
    if (content_of(parts, ANY_URL).len == 0 && content_of(parts, ANY_VALUE).len == 0)
        return body_close_object(out);
    if (!body_put_name(out, BYTES("@type")) ||
        !read_single(reader, protobuf_part(any, ANY_URL), records_of(parts, ANY_URL)))
        return false;
    const ProtobufType *held = protobuf_type_named(reader->schema, content_of(parts, ANY_URL));
    if (held && held->kind == KIND_MESSAGE)
        return read_held_members(reader, held, content_of(parts, ANY_VALUE)) &&
               body_close_object(out);
    return body_put_name(out, BYTES("value")) &&
           read_single(reader, protobuf_part(any, ANY_VALUE), records_of(parts, ANY_VALUE)) &&
           body_close_object(out);
}

static bool read_records(Reader *reader, const ProtobufType *type, Bytes content, Occurrences list)
{
    BodyWriter *out = reader->out;
    if (type->shown == SHOWN_AS_ONLY_FIELD)
        return read_field(reader, protobuf_part(type, 1), list);
    if (type->shown == SHOWN_AS_JSON)
        return list.count > 0 ? read_single(reader, list.items[0].field, list)
                              : body_put_json(out, BYTES("null"));
    if (type->shown == SHOWN_AS_ANY)
        return read_any(reader, type, list);
    if (protobuf_is_shown_as_scalar(type, content))
        return protobuf_read_as_scalar(type, content, out);
    return body_open_object(out) && read_members(reader, type, list) && body_close_object(out);
}

/* Each round of this recursion opens an object or an array, so the writer's limit ends it. */
static bool read_message(Reader *reader, const ProtobufType *type, Bytes content)
{
    g_auto(MessageRecords) records;
    protobuf_records_init(&records);
    if (!split(reader, type, content, &records) ||
        !read_records(reader, type, content, records.list))
        return false;
    reader->records_left += records.list.count;
    return true;
}

bool protobuf_read(const ProtobufSchema *schema, const ProtobufType *type, Bytes content,
                   BodyWriter *out)
{
    Reader reader = {schema, out, out->bytes_max / RECORD_COST_BYTES, out->bytes_max};
    return read_value(&reader, &type->whole, content, BYTES(""));
}
