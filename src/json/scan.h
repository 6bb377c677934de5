/* json/scan.h: customers' JSON as ranges of their own bytes, so that no digit is lost. */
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

static inline bool json_is_space(uint8_t byte)
{
    return byte == ' ' || byte == '\n' || byte == '\r' || byte == '\t';
}
