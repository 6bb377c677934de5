/* json/scan.c: a validating recursive descent, which takes strings eight bytes at a time. */
#include "json/scan.h"

#include <string.h>

#define BOM "\xef\xbb\xbf"

static bool fail(JsonScanner *scanner, const char *problem)
{
    scanner->problem = problem;
    return false;
}

/* NUL at the end, which is valid nowhere. */
static uint8_t peek(const JsonScanner *scanner)
{
    return scanner->at < scanner->end ? *scanner->at : '\0';
}

static bool take(JsonScanner *scanner, uint8_t byte)
{
    bool found = peek(scanner) == byte;
    scanner->at += found;
    return found;
}

static void skip_space(JsonScanner *scanner)
{
    while (json_is_space(peek(scanner)))
        scanner->at++;
}

static bool scan_digits(JsonScanner *scanner)
{
    const uint8_t *start = scanner->at;
    while (peek(scanner) >= '0' && peek(scanner) <= '9')
        scanner->at++;
    return scanner->at > start || fail(scanner, "expected a digit");
}

static bool scan_number(JsonScanner *scanner)
{
    take(scanner, '-');
    if (!take(scanner, '0') && !scan_digits(scanner))
        return false;
    if (take(scanner, '.') && !scan_digits(scanner))
        return false;
    if (!take(scanner, 'e') && !take(scanner, 'E'))
        return true;
    if (!take(scanner, '+'))
        take(scanner, '-');
    return scan_digits(scanner);
}

static bool scan_word(JsonScanner *scanner, Bytes word)
{
    if ((size_t)(scanner->end - scanner->at) < word.len ||
        memcmp(scanner->at, word.data, word.len) != 0)
        return fail(scanner, "expected a value");
    scanner->at += word.len;
    return true;
}

/* Stops at a quote, a backslash, a control or a byte outside ASCII, or near the end. */
static void skip_plain_text(JsonScanner *scanner)
{
    const uint64_t ones = UINT64_MAX / 255;
    for (uint64_t word = 0; scanner->end - scanner->at >= 8; scanner->at += 8) {
        memcpy(&word, scanner->at, sizeof word);
        word = GUINT64_FROM_LE(word);
        /* A subtraction sets the top bit of the first byte that it takes below zero. */
        uint64_t stops = (word | (word - ones * ' ') | ((word ^ ones * '"') - ones) |
                          ((word ^ ones * '\\') - ones)) &
                         ones * 0x80;
        if (stops) {
            scanner->at += __builtin_ctzll(stops) / 8;
            return;
        }
    }
}

static bool scan_escape(JsonScanner *scanner)
{
    scanner->at++;
    if (!take(scanner, 'u'))
        return (peek(scanner) && strchr("\"\\/bfnrt", peek(scanner)) && scanner->at++) ||
               fail(scanner, "unknown escape");
    for (int i = 0; i < 4; i++, scanner->at++)
        if (!g_ascii_isxdigit(peek(scanner)))
            return fail(scanner, "expected four hex digits");
    return true;
}

static bool scan_beyond_ascii(JsonScanner *scanner)
{
    const uint8_t *start = scanner->at;
    while (peek(scanner) >= 0x80)
        scanner->at++;
    const char *stop = NULL;
    if (g_utf8_validate_len((const char *)start, (size_t)(scanner->at - start), &stop))
        return true;
    scanner->at = (const uint8_t *)stop;
    return fail(scanner, "the text is not UTF-8");
}

static bool scan_string(JsonScanner *scanner)
{
    scanner->at++;
    for (bool valid = true; valid;) {
        skip_plain_text(scanner);
        uint8_t byte = peek(scanner);
        if (take(scanner, '"'))
            return true;
        if (byte == '\\')
            valid = scan_escape(scanner);
        else if (byte >= 0x80)
            valid = scan_beyond_ascii(scanner);
        else if (byte < ' ')
            valid = fail(scanner, "a string is not closed, or holds a control character");
        else
            scanner->at++;
    }
    return false;
}

static bool scan_name(JsonScanner *scanner)
{
    if (peek(scanner) != '"')
        return fail(scanner, "expected a name in double quotes");
    if (!scan_string(scanner))
        return false;
    skip_space(scanner);
    if (!take(scanner, ':'))
        return fail(scanner, "expected a colon");
    skip_space(scanner);
    return true;
}

static bool scan_value(JsonScanner *scanner, int depth);

static bool scan_container(JsonScanner *scanner, uint8_t closer, int depth)
{
    scanner->too_deep = depth > JSON_DEPTH_MAX;
    if (scanner->too_deep)
        return false;
    scanner->at++;
    skip_space(scanner);
    if (take(scanner, closer))
        return true;
    do {
        skip_space(scanner);
        if ((closer == '}' && !scan_name(scanner)) || !scan_value(scanner, depth))
            return false;
        skip_space(scanner);
    } while (take(scanner, ','));
    return take(scanner, closer) ||
           fail(scanner, closer == '}' ? "expected a comma or }" : "expected a comma or ]");
}

static bool scan_value(JsonScanner *scanner, int depth)
{
    uint8_t first = peek(scanner);
    switch (first) {
    case '"':
        return scan_string(scanner);
    case '{':
        return scan_container(scanner, '}', depth + 1);
    case '[':
        return scan_container(scanner, ']', depth + 1);
    case 't':
        return scan_word(scanner, BYTES("true"));
    case 'f':
        return scan_word(scanner, BYTES("false"));
    case 'n':
        return scan_word(scanner, BYTES("null"));
    default:
        return first == '-' || g_ascii_isdigit(first) ? scan_number(scanner)
                                                      : fail(scanner, "expected a value");
    }
}

JsonScanner json_scanner_of(Bytes text)
{
    return (JsonScanner){.at = text.data, .end = text.data + text.len};
}

int json_peek(JsonScanner *scanner)
{
    skip_space(scanner);
    return scanner->at < scanner->end ? *scanner->at : -1;
}

bool json_take(JsonScanner *scanner, const char *literal)
{
    return json_peek(scanner) == literal[0] && scan_word(scanner, bytes_of_string(literal));
}

static bool take_token(JsonScanner *scanner, bool (*scan)(JsonScanner *), JsonValue *token)
{
    JsonScanner ahead = *scanner;
    if (!scan(&ahead))
        return false;
    *token = bytes_of(scanner->at, (size_t)(ahead.at - scanner->at));
    scanner->at = ahead.at;
    return true;
}

bool json_take_string(JsonScanner *scanner, JsonValue *string)
{
    return json_peek(scanner) == '"' && take_token(scanner, scan_string, string);
}

bool json_take_number(JsonScanner *scanner, JsonValue *number)
{
    skip_space(scanner);
    return take_token(scanner, scan_number, number);
}

bool json_take_value(JsonScanner *scanner, int depth, JsonValue *value)
{
    skip_space(scanner);
    const uint8_t *start = scanner->at;
    bool is_valid = scan_value(scanner, depth);
    *value = bytes_of(start, (size_t)(scanner->at - start));
    return is_valid;
}

Bytes json_without_bom(Bytes text)
{
    return bytes_slice(text, bytes_has_prefix(text, BOM) ? strlen(BOM) : 0, text.len);
}

static bool scan_document(JsonScanner *scanner, Bytes text, JsonValue *root)
{
    *scanner = json_scanner_of(text);
    skip_space(scanner);
    const uint8_t *start = scanner->at;
    if (!scan_value(scanner, 0))
        return false;
    JsonValue value = bytes_of(start, (size_t)(scanner->at - start));
    skip_space(scanner);
    if (scanner->at < scanner->end)
        return fail(scanner, "more follows the value");
    *root = value;
    return true;
}

bool json_scan(Bytes text, JsonValue *root)
{
    JsonScanner scanner;
    return scan_document(&scanner, json_without_bom(text), root);
}

size_t json_line_of(Bytes text, const uint8_t *at)
{
    size_t line = 1;
    for (const uint8_t *byte = text.data; byte < at; byte++)
        line += *byte == '\n';
    return line;
}

static size_t column_of(Bytes text, const uint8_t *at)
{
    size_t column = 1;
    for (; at > text.data && at[-1] != '\n'; at--)
        column += (at[-1] & 0xc0) != 0x80;
    return column;
}

bool json_scan_or_explain(Bytes text, JsonValue *root, Error *err)
{
    JsonScanner scanner;
    text = json_without_bom(text);
    if (scan_document(&scanner, text, root))
        return true;
    if (scanner.too_deep)
        return error_set(err, ERROR_TOO_LARGE, "JSON is nested deeper than the limit of %d levels",
                         JSON_DEPTH_MAX);
    if (bytes_has_prefix(text, "\xff\xfe") || bytes_has_prefix(text, "\xfe\xff"))
        return error_set(err, ERROR_INVALID, "not JSON: it is UTF-16, and must be UTF-8");
    return error_set(err, ERROR_INVALID, "not JSON at line %zu, column %zu: %s",
                     json_line_of(text, scanner.at), column_of(text, scanner.at),
                     scanner.at == scanner.end ? "it ends too soon" : scanner.problem);
}
