/* broker/activemq/openwire/wire.h: the values of OpenWire 12 in its loose encoding. Numbers are
 * big-endian, and whatever may be null begins with a byte that says whether it is there. */
#pragma once
#include "base/wire.h"
#include "letter/jms/java_text.h"

typedef enum {
    WIRE_NULL = 0,
    WIRE_FORMAT_INFO = 1,
    WIRE_BROKER_INFO = 2,
    WIRE_CONNECTION_INFO = 3,
    WIRE_SESSION_INFO = 4,
    WIRE_CONSUMER_INFO = 5,
    WIRE_PRODUCER_INFO = 6,
    WIRE_TRANSACTION_INFO = 7,
    WIRE_DESTINATION_INFO = 8,
    WIRE_KEEP_ALIVE = 10,
    WIRE_SHUTDOWN = 11,
    WIRE_REMOVE_INFO = 12,
    WIRE_CONNECTION_ERROR = 16,
    WIRE_CONSUMER_CONTROL = 17,
    WIRE_DISPATCH = 21,
    WIRE_ACK = 22,
    WIRE_PLAIN_MESSAGE = 23,
    WIRE_BYTES_MESSAGE = 24,
    WIRE_MAP_MESSAGE = 25,
    WIRE_OBJECT_MESSAGE = 26,
    WIRE_STREAM_MESSAGE = 27,
    WIRE_TEXT_MESSAGE = 28,
    WIRE_BLOB_MESSAGE = 29,
    WIRE_RESPONSE = 30,
    WIRE_EXCEPTION_RESPONSE = 31,
    WIRE_QUEUE = 100,
    WIRE_TOPIC = 101,
    WIRE_TEMPORARY_QUEUE = 102,
    WIRE_TEMPORARY_TOPIC = 103,
    WIRE_MESSAGE_ID = 110,
    WIRE_LOCAL_TRANSACTION_ID = 111,
    WIRE_XA_TRANSACTION_ID = 112,
    WIRE_CONNECTION_ID = 120,
    WIRE_SESSION_ID = 121,
    WIRE_CONSUMER_ID = 122,
    WIRE_PRODUCER_ID = 123,
    WIRE_BROKER_ID = 124,
} WireType;

bool wire_read_flag(WireReader *in);
/* These two give WIRE_ABSENT for null. A string is left in modified UTF-8. */
Bytes wire_read_string(WireReader *in);
Bytes wire_read_block(WireReader *in);
/* The type of the object whose fields follow, or WIRE_NULL. */
WireType wire_read_object(WireReader *in);
/* Its number within its session, or 0 for null. */
uint64_t wire_read_consumer_id(WireReader *in);

void wire_put_flag(GString *out, bool flag);
/* That many fields that are null or false. */
void wire_put_nulls(GString *out, size_t count);
void wire_put_object(GString *out, WireType type);
/* Null for WIRE_ABSENT. Any other must be `java_text_fits`. */
void wire_put_string(GString *out, Bytes text);
