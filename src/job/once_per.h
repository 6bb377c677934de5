/* job/once_per.h: which letters count as one for --once-per. Pure. */
#pragma once
#include "base/id.h"
#include "letter/field.h"

typedef enum {
    ONCE_PER_NOTHING,
    ONCE_PER_FIELD,
    ONCE_PER_MESSAGE_ID,
    ONCE_PER_MESSAGE,
} OncePerKind;

typedef struct {
    OncePerKind kind;
    Field field;
} OncePer;

/* "" is ONCE_PER_NOTHING. */
MUST_USE bool once_per_parse(Arena *arena, const char *text, const BusinessKeys *keys, OncePer *out,
                             Error *err);

/* The field's value, spelt alike for all letters that share it. No for an empty one. */
Truth once_per_read(Arena *arena, const Field *field, BodyView *view, Bytes *value);

/* Digests that take in the target. Each is no id where the letter has no such thing. */
typedef struct {
    Id offset;       /* Its place in its origin. */
    Id content;      /* Its message id and body. */
    Id value;        /* What --once-per names. */
    bool is_unknown; /* That is in a body which was not decoded. */
} LetterValues;

/* The letter has a message. */
LetterValues once_per_values(const OncePer *once_per, const Letter *letter, const Origin *target);
