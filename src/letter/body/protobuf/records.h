/* letter/body/protobuf/records.h: one message's records, each with its field, and which of them
 * count when a oneof or a map's key was set more than once. */
#pragma once
#include "letter/body/protobuf/types.h"

typedef struct {
    WireRecord wire;
    const ProtobufField *field; /* NULL when the type has none of that number. */
    bool is_overridden;
} Occurrence;

typedef struct {
    Occurrence *items;
    size_t count;
} Occurrences;

/* Most messages need no memory but `first`. */
typedef struct {
    Occurrences list;
    Occurrence first[16];
} MessageRecords;

/* In place of `= {0}`, since zeroing `first` for each message would slow reading. */
static inline void protobuf_records_init(MessageRecords *records)
{
    records->list = (Occurrences){records->first, 0};
}

void protobuf_records_clear(MessageRecords *records);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(MessageRecords, protobuf_records_clear)

/* In the order of the wire. Refuses a wire type that its field cannot have, and with
 * ERROR_TOO_LARGE more than `max` records. */
MUST_USE bool protobuf_records_read(const ProtobufType *type, Bytes content, size_t max,
                                    MessageRecords *records, Error *err);
/* Drops the overridden ones, and orders the others by number. */
void protobuf_records_order(Occurrences *list);
/* Takes those of the first number off an ordered list. */
Occurrences protobuf_records_take_field(Occurrences *rest);
/* Marks each of a map's entries whose key comes again. */
void protobuf_records_override_keys(Occurrences entries);

/* The content of the last record of that number, or none. It stops at a malformed one. */
Bytes protobuf_last_content(Bytes message, uint32_t number);
/* The same for an integer field of a built-in type. */
int64_t protobuf_last_integer(const ProtobufType *type, Bytes message, uint32_t number);
