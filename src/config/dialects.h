/* config/dialects.h: the description of a dialect: how a framework spells a failure.
 * docs/reference/dialects.md explains each key, and broker/dialects/ acts on them. */
#pragma once
#include "base/lists.h"
#include "letter/field.h"

typedef enum {
    PLACE_LITERAL,
    PLACE_FIELD,
    PLACE_PROPERTY,
    PLACE_RAW_BODY,
    PLACE_PHP_BODY,
    PLACE_DEAD_LETTER_QUEUE,
    PLACE_DELIVERY_EXCHANGE,
    PLACE_DELIVERY_KEY,
} PickPlace;

typedef enum {
    ENCODING_PLAIN,
    ENCODING_ADDRESS,
    ENCODING_BASE64,
    ENCODING_BIG_ENDIAN,
    ENCODING_LINES,
    ENCODING_DOTNET,
} PickEncoding;

typedef struct Pick Pick;

/* Alternatives: the first that gives a value counts. As a condition, it holds when any does. */
typedef struct {
    Pick *items;
    size_t count;
} Picks;

/* One way to get a value out of a dead letter. */
struct Pick {
    const char *from;
    const char *value;
    const char *match;
    PickEncoding encoding;
    Picks when;
    Picks unless;
    bool empty;
    bool oldest;
    bool if_exists;

    PickPlace place;
    Field field;            /* For PLACE_FIELD; for PLACE_PHP_BODY, only its pointer. */
    size_t property_offset; /* For PLACE_PROPERTY: of its Bytes in a Message. */
};

/* A header, or a value inside one, that a replay removes or resets. */
typedef struct {
    const char *text;
    int64_t to;
    const char *name; /* In it and in the pointer's steps, `*` is any text. */
    JsonPointer pointer;
    bool is_in_php_body; /* Then it has only a pointer. */
} HeaderPath;

typedef struct {
    HeaderPath *items;
    size_t count;
} HeaderPaths;

/* Where an envelope keeps the parts of the message inside it. */
typedef struct {
    Picks body;
    Picks key;
    Picks headers;
    Picks id;
    Picks correlation_id;
    Picks content_type;
    Picks content_encoding;
    Picks reply_to;
    Picks type;
    Picks app_id;
    Picks user_id;
    Picks priority;
    Picks delivery_mode;
    Picks time;
} Envelope;

/* The bits of Dialect.brokers. */
typedef enum {
    BROKER_RABBITMQ = 1 << 0,
    BROKER_KAFKA = 1 << 1,
    BROKER_ACTIVEMQ = 1 << 2,
    BROKER_PULSAR = 1 << 3,
    BROKER_ANY = (1 << 4) - 1,
} BrokerKind;

typedef struct {
    const char *name;
    unsigned brokers;
    Picks when;
    Picks unless;
    TextList parks_in;
    const char *prepends;

    Picks origin;
    TextList never_origin;
    Picks exchange;
    Picks routing_key;
    Picks partition;
    Picks offset;
    Picks consumer;

    Picks reason;
    Picks type;
    Picks text;
    Picks trace;
    Picks code;
    Picks time;
    Picks attempts;
    Picks next_attempt;
    Picks retries;
    bool keeps_timestamp;

    HeaderPaths strip;
    HeaderPaths strip_always;
    HeaderPaths reset;
    Picks signature;
    Envelope unwrap;
    Picks deadline;
    Picks counters;
    bool pointer;

    bool is_built_in;
} Dialect;

typedef struct {
    Dialect *items;
    size_t count;
} DialectList;

/* REASON_UNSPECIFIED unless it is one of the words that `reason` takes. */
Reason dialect_parse_reason(Bytes word);
/* The `dialects` of a config's text, whose other keys are ignored. Errors call the text `name`.
 * It reads no variable and no file, so the text may come from a caller. */
MUST_USE bool config_dialects_parse(Arena *arena, const char *name, Bytes text, DialectList *out,
                                    Error *err);
/* The same, for dialects that read bodies through these decoders. */
MUST_USE bool config_dialects_parse_with(Arena *arena, const char *name, Bytes text,
                                         const Decoders *decoders, DialectList *out, Error *err);
