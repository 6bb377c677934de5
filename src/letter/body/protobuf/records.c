/* letter/body/protobuf/records.c: splits a message, and settles which records win. */
#include "letter/body/protobuf/records.h"

#include <string.h>

typedef struct {
    uint64_t integer;
    Bytes text;
    Occurrence *entry;
} MapKey;

void protobuf_records_clear(MessageRecords *records)
{
    if (records->list.items != records->first)
        g_free(records->list.items);
}

/* Past `first`, the capacity is the next power of two. */
static Occurrence *append(MessageRecords *records)
{
    Occurrences *list = &records->list;
    if (list->count == G_N_ELEMENTS(records->first))
        list->items = g_memdup2(records->first, sizeof records->first);
    if (list->count >= G_N_ELEMENTS(records->first) && (list->count & (list->count - 1)) == 0)
        list->items = g_renew(Occurrence, list->items, 2 * list->count);
    return &list->items[list->count++];
}

static bool suits(const ProtobufField *field, WireType wire_type)
{
    return wire_type == field->wire_type ||
           (wire_type == WIRE_LENGTH && field->is_repeated && protobuf_is_number(field->type));
}

/* The last member wins, and what it had before another member came is gone too. */
static void override_oneofs(const ProtobufType *type, Occurrences list)
{
    const uint32_t interrupted = UINT32_MAX;
    uint32_t winners[MESSAGE_ONEOFS_MAX + 1];
    memset(winners, 0, (type->oneof_count + 1) * sizeof *winners);
    for (size_t i = list.count; i-- > 0;) {
        const ProtobufField *field = list.items[i].field;
        if (!field || !field->oneof)
            continue;
        uint32_t *winner = &winners[field->oneof];
        *winner = *winner == 0 || *winner == field->number ? field->number : interrupted;
        list.items[i].is_overridden = *winner == interrupted;
    }
}

bool protobuf_records_read(const ProtobufType *type, Bytes content, size_t max,
                           MessageRecords *records, Error *err)
{
    while (content.len > 0) {
        if (records->list.count == max)
            return error_set(err, ERROR_TOO_LARGE, "it has too many fields");
        Occurrence *record = append(records);
        if (!protobuf_take_record(&content, &record->wire))
            return error_set(err, ERROR_INVALID, "a %s in it is cut short or is not protobuf",
                             type->name);
        record->field = protobuf_field_numbered(type, record->wire.number);
        record->is_overridden = false;
        if (record->field && !suits(record->field, record->wire.wire_type))
            return error_set(err, ERROR_INVALID,
                             "%s.%s is not encoded as its type (%s) would be, so the body has "
                             "another schema",
                             type->name, record->field->name.data, record->field->type->name);
        if (!record->field && type->shown != SHOWN_AS_DECLARED)
            return error_set(err, ERROR_INVALID,
                             "a %s in it has a field %u, so the body has another schema",
                             type->name, record->wire.number);
    }
    if (type->oneof_count > 0)
        override_oneofs(type, records->list);
    return true;
}

static int compare_numbers(const void *a, const void *b, void *context G_GNUC_UNUSED)
{
    return (int)((const Occurrence *)a)->wire.number - (int)((const Occurrence *)b)->wire.number;
}

void protobuf_records_order(Occurrences *list)
{
    Occurrence *items = list->items;
    bool is_ordered = true;
    size_t kept = 0;
    for (size_t i = 0; i < list->count; i++) {
        if (items[i].is_overridden)
            continue;
        is_ordered =
            is_ordered && (kept == 0 || items[kept - 1].wire.number <= items[i].wire.number);
        if (kept < i)
            items[kept] = items[i];
        kept++;
    }
    list->count = kept;
    /* This sort is stable. */
    if (!is_ordered)
        g_qsort_with_data(items, (int)kept, sizeof *items, compare_numbers, NULL);
}

Occurrences protobuf_records_take_field(Occurrences *rest)
{
    Occurrences taken = {rest->items, 1};
    while (taken.count < rest->count &&
           rest->items[taken.count].wire.number == rest->items[0].wire.number)
        taken.count++;
    *rest = (Occurrences){rest->items + taken.count, rest->count - taken.count};
    return taken;
}

static int compare_keys(const void *a, const void *b, void *context G_GNUC_UNUSED)
{
    const MapKey *first = a;
    const MapKey *second = b;
    if (first->integer != second->integer)
        return first->integer < second->integer ? -1 : 1;
    return bytes_compare(first->text, second->text);
}

void protobuf_records_override_keys(Occurrences entries)
{
    if (entries.count < 2)
        return;
    const ProtobufType *key_type = protobuf_part(entries.items[0].field->type, ENTRY_KEY)->type;
    g_autofree MapKey *keys = g_new(MapKey, entries.count);
    for (size_t i = 0; i < entries.count; i++) {
        Occurrence *entry = &entries.items[i];
        Bytes key = protobuf_last_content(entry->wire.content, ENTRY_KEY);
        keys[i] = protobuf_is_number(key_type)
                      ? (MapKey){.integer = protobuf_integer(key_type, key), .entry = entry}
                      : (MapKey){.text = key, .entry = entry};
    }
    g_qsort_with_data(keys, (int)entries.count, sizeof *keys, compare_keys, NULL);
    for (size_t i = 1; i < entries.count; i++)
        keys[i - 1].entry->is_overridden = compare_keys(&keys[i - 1], &keys[i], NULL) == 0;
}

Bytes protobuf_last_content(Bytes message, uint32_t number)
{
    Bytes content = BYTES("");
    for (WireRecord record; protobuf_take_record(&message, &record);)
        if (record.number == number)
            content = record.content;
    return content;
}

int64_t protobuf_last_integer(const ProtobufType *type, Bytes message, uint32_t number)
{
    return (int64_t)protobuf_integer(protobuf_part(type, number)->type,
                                     protobuf_last_content(message, number));
}
