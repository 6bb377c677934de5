/* json/scan.h: the JSON lexer. It gives ranges of the text's own bytes, so that no digit is lost:
 * jansson would refuse the largest 64-bit integers and take many times the input's size in memory.
 */
#pragma once
#include "base/bytes.h"
#include "base/error.h"

enum {
    JSON_DEPTH_MAX = 256
};

/* One value that was found valid, without the white space around it. Its first byte tells its
 * kind. */
typedef Bytes JsonValue;

/* Checks `text` against RFC 8259, after any BOM. Allocates nothing. */
bool json_scan(Bytes text, JsonValue *root);
/* The same, with the line and column of a mistake. The message never quotes the text. */
MUST_USE bool json_scan_or_explain(Bytes text, JsonValue *root, Error *err);
/* The line, from 1, of a byte in `text`. */
size_t json_line_of(Bytes text, const uint8_t *at);

/* For a reader that takes one token at a time. */
typedef struct {
    const uint8_t *at;
    const uint8_t *end;
    const char *problem;
    bool too_deep;
} JsonScanner;

JsonScanner json_scanner_of(Bytes text);
Bytes json_without_bom(Bytes text);
/* Skips white space. The next byte, or -1 at the end. */
int json_peek(JsonScanner *scanner);
/* These skip white space, and then move past the token only if it comes next and is valid. A
 * literal is such as "{" or "null"; a string keeps its quotes and escapes. */
bool json_take(JsonScanner *scanner, const char *literal);
bool json_take_string(JsonScanner *scanner, JsonValue *string);
bool json_take_number(JsonScanner *scanner, JsonValue *number);
/* Any value that lies within `depth` others. After false, the scanner is of no further use. */
bool json_take_value(JsonScanner *scanner, int depth, JsonValue *value);

static inline bool json_is_space(uint8_t byte)
{
    return byte == ' ' || byte == '\n' || byte == '\r' || byte == '\t';
}
