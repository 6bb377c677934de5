/* letter/query/value_file.h: a list of values, one a line, as editors and spreadsheets save
 * it. Pure. */
#pragma once
#include "base/bytes.h"
#include "base/error.h"

enum {
    VALUE_FILE_BYTES_MAX = 128 << 20,
    VALUE_FILE_VALUES_MAX = 2000000,
    VALUE_BYTES_MAX = 4096,
};

typedef struct {
    const char *text; /* UTF-8, and not empty. */
    uint32_t line;    /* From 1. */
    bool has_matched; /* For the caller. */
} ListedValue;

typedef struct {
    ListedValue *values; /* In the file's order. */
    size_t count;
} ValueFile;

/* A file without a value is refused. An error names the line and its cause. */
MUST_USE bool value_file_parse(Arena *arena, Bytes content, ValueFile *out, Error *err);
/* Whether its first value looks like the title of a column of `field`. That is only a guess, so
 * ask it once the value has matched nothing. */
bool value_file_has_title(const ValueFile *file, const char *field);
/* Whether a spreadsheet may have rounded it: it keeps 15 digits, and writes zeros for the rest. */
bool value_may_be_rounded(const char *text);
