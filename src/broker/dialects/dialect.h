/* broker/dialects/dialect.h: how a broker or a framework spells a failure in headers, as one table
 * row. */
#pragma once
#include "letter/header.h"

typedef enum {
    NUMBERS_DECIMAL,    /* Digits, or a header of an integer type. */
    NUMBERS_BIG_ENDIAN, /* Four bytes for a partition, eight for an offset. */
} NumberEncoding;

/* Texts name headers, and any may be NULL. Of a list, the first that the message has is taken.
 * A table ends with a row that has no name. */
typedef struct {
    const char *name; /* For Source.dialect. */
    /* A message with any of these is in this dialect. A row with none only strips. */
    const char *marks[3];

    const char *queue;
    const char *exchange;
    const char *routing_key;
    const char *partition;
    const char *offset;
    const char *consumer;
    NumberEncoding numbers;

    const char *type[3];
    const char *text[3];
    const char *trace[3];
    const char *code;
    const char *time; /* RFC 3339, or milliseconds since 1970. */

    /* Of repeated headers the first is the newest, and not the last. */
    bool prepends;
    /* Runs last, for what a row cannot say. */
    void (*refine)(Arena *arena, Letter *letter);
    /* Removed on replay; `*` is any text. */
    const char *strip[10];
} Dialect;

/* The first row whose marks the message has, or NULL. */
const Dialect *dialect_find(const Dialect *table, const Message *message);
/* Sets `source.dialect`, the reason REASON_ERROR, and whatever of the origin and the failure the
 * headers tell in a form that can be read. It leaves the rest as it was, and copies no text. */
void dialect_read(Arena *arena, const Dialect *dialect, Letter *letter);
/* Removes what any row of the table strips, as `header_remove` does. */
void dialect_strip(Arena *arena, const Dialect *table, Message *message);

/* A sender's bytes as the name of a queue or an exchange. Empty, which means unknown, when they
 * hold a NUL, are not UTF-8, or are longer than any broker's names. */
char *dialect_name(Arena *arena, Bytes bytes);
