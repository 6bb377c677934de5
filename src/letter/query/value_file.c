/* letter/query/value_file.c: CSV of one column. What cannot be read for certain is refused,
 * because a wrong value would mark a payment as made. */
#include "letter/query/value_file.h"

#include "base/text/blanks.h"
#include "base/text/csv_guard.h"

#include <inttypes.h>
#include <string.h>

#define SEPARATORS ",;\t"
#define DIGITS "0123456789"

enum {
    SPREADSHEET_DIGITS = 15,
    END_OF_FILE = 0x1a /* As old programs of Windows write it. */
};

static bool from_utf16(Arena *arena, Bytes content, Bytes *out, Error *err)
{
    gsize size = 0;
    g_autofree char *text =
        g_convert((const char *)content.data + 2, (gssize)content.len - 2, "UTF-8",
                  content.data[0] == 0xff ? "UTF-16LE" : "UTF-16BE", NULL, &size, NULL);
    if (!text)
        return error_set(err, ERROR_INVALID, "it begins as UTF-16, but is damaged or cut short");
    *out = bytes_of(arena_copy(arena, text, size), size);
    return true;
}

/* The result is the arena's own, and is followed by a NUL. */
static bool to_text(Arena *arena, Bytes content, Bytes *out, Error *err)
{
    if (bytes_has_prefix(content, "PK\x03\x04") || bytes_has_prefix(content, "\xd0\xcf\x11\xe0"))
        return error_set(err, ERROR_INVALID,
                         "it is a workbook or a zip file; save the one column as CSV");
    if (!bytes_has_prefix(content, "\xff\xfe") && !bytes_has_prefix(content, "\xfe\xff"))
        *out = bytes_copy(arena, content);
    else if (!from_utf16(arena, content, out, err))
        return false;
    if (out->len > 0 && out->data[out->len - 1] == END_OF_FILE)
        out->data[--out->len] = '\0';
    return out->len == 0 || !memchr(out->data, '\0', out->len) ||
           error_set(err, ERROR_INVALID,
                     "it has NUL bytes, so it is not text, or is UTF-16 without a byte order "
                     "mark; save it as UTF-8");
}

static bool has_only_empty_cells(const char *rest)
{
    for (; *rest; rest = g_utf8_next_char(rest)) {
        if (rest[0] == '"' && rest[1] == '"')
            rest++;
        else if (!strchr(SEPARATORS, *rest) && !blank_is_at(rest))
            return false;
    }
    return true;
}

/* 1.23E+17, or 1,23E+17 where that is the decimal sign. */
static bool starts_as_rounded_number(const char *text)
{
    text += *text == '-';
    if (!g_ascii_isdigit(*text++))
        return false;
    if (*text == '.' || *text == ',')
        text += 1 + strspn(text + 1, DIGITS);
    if (g_ascii_toupper(text[0]) != 'E' || text[1] != '+')
        return false;
    size_t digits = strspn(text + 2, DIGITS);
    char after = text[2 + digits];
    return digits >= 2 && (!after || strchr(SEPARATORS "\" ", after));
}

/* Writes the cell over its own text. False when the quote is not closed. */
static bool unquote(char *text, char **rest)
{
    char *to = text;
    for (char *from = text + 1; *from; *to++ = *from++) {
        if (*from == '"' && *++from != '"') {
            *to = '\0';
            *rest = from;
            return true;
        }
    }
    return false;
}

/* `*cell` is "" for a line with no value. */
static bool read_cell(char *line, char **cell, Error *err)
{
    line = blanks_trim(line);
    /* ="007" is how a number is kept from a spreadsheet. */
    line += g_str_has_prefix(line, "=\"");
    if (starts_as_rounded_number(line + (*line == '"')))
        return error_set(err, ERROR_INVALID,
                         "a spreadsheet has rounded this number to %.40s, and its last digits are "
                         "lost; export the list again, with the column formatted as text",
                         line);
    bool is_quoted = *line == '"';
    char *rest = line + strcspn(line, SEPARATORS);
    if (is_quoted && !unquote(line, &rest))
        return error_set(err, ERROR_INVALID,
                         "a quote is not closed, and a value cannot span lines");
    if (!has_only_empty_cells(rest))
        return error_set(err, ERROR_INVALID,
                         "it has several columns; save only the column with the values, and put a "
                         "value that has a comma, a semicolon or a tab in double quotes");
    *rest = '\0';
    *cell = blanks_trim(line);
    return strlen(*cell) <= VALUE_BYTES_MAX ||
           error_set(err, ERROR_INVALID, "the value is longer than the limit of %d bytes",
                     VALUE_BYTES_MAX);
}

static bool add_line(Arena *arena, ValueFile *file, char *line, uint32_t number, Error *err)
{
    char *cell = NULL;
    if (!g_utf8_validate(line, -1, NULL))
        return error_set(err, ERROR_INVALID, "it is not UTF-8; save the file as CSV UTF-8");
    /* Excel's own line that names the separator. */
    if (number == 1 && g_str_has_prefix(blanks_trim(line), "sep=") &&
        strlen(blanks_trim(line)) <= 5)
        return true;
    if (!read_cell(line, &cell, err))
        return false;
    if (*cell == '\0')
        return true;
    if (file->count == VALUE_FILE_VALUES_MAX)
        return error_set(err, ERROR_TOO_LARGE, "the limit is %d values; split the file",
                         VALUE_FILE_VALUES_MAX);
    Bytes value = strchr(cell, '\'') ? bytes_copy(arena, csv_unguard(arena, bytes_of_string(cell)))
                                     : bytes_of_string(cell);
    if (value.len > 0)
        ARENA_APPEND(arena, file->values, file->count,
                     ((ListedValue){(const char *)value.data, number, false}));
    return true;
}

bool value_file_parse(Arena *arena, Bytes content, ValueFile *out, Error *err)
{
    Bytes text = {0};
    if (!to_text(arena, content, &text, err))
        return false;
    ValueFile file = {0};
    char *line = (char *)text.data;
    for (uint32_t number = 1; text.len > 0 && *line; number++) {
        char *end = line + strcspn(line, "\r\n");
        char *next = end + (*end != '\0') + (end[0] == '\r' && end[1] == '\n');
        *end = '\0';
        if (!add_line(arena, &file, line, number, err))
            return error_wrap(err, "line %" PRIu32, number);
        line = next;
    }
    if (file.count == 0)
        return error_set(err, ERROR_INVALID, "it has no values");
    *out = file;
    return true;
}

/* "Order ID" and "order_id" are both "orderid". */
static char *letters_of(const char *text)
{
    char *letters = g_ascii_strdown(text, -1);
    char *to = letters;
    for (const char *from = letters; *from; from++)
        if (g_ascii_isalnum(*from))
            *to++ = *from;
    *to = '\0';
    return letters;
}

bool value_file_has_title(const ValueFile *file, const char *field)
{
    const char *first = file->values[0].text;
    const char *name = field + strlen(field);
    while (name > field && name[-1] != '.' && name[-1] != '/')
        name--;
    g_autofree char *title = letters_of(first);
    g_autofree char *named = letters_of(name);
    if (g_ascii_strcasecmp(first, field) == 0 || (*named && g_str_equal(title, named)))
        return true;
    size_t with_digits = 0;
    for (size_t i = 1; i < file->count; i++)
        with_digits += strpbrk(file->values[i].text, DIGITS) != NULL;
    return !strpbrk(first, DIGITS) && with_digits > (file->count - 1) / 2;
}

bool value_may_be_rounded(const char *text)
{
    size_t size = strlen(text);
    return size > SPREADSHEET_DIGITS && strspn(text, DIGITS) == size &&
           strspn(text + SPREADSHEET_DIGITS, "0") == size - SPREADSHEET_DIGITS;
}
