/* search/export/csv.c: the list of columns, and how each cell is written. */
#include "search/export/csv.h"

#include "base/number.h"
#include "base/text/csv_guard.h"
#include "base/text/safe_text.h"
#include "letter/column.h"
#include "letter/quotes.h"

#include <string.h>

enum {
    /* All that a spreadsheet keeps of a number. */
    SPREADSHEET_DIGITS = 15,
    SPREADSHEET_EXPONENT_MIN = -300
};

static const char default_columns[] =
    "id,state,doubtful,received,failed,broker,queue,cause,reason,type,code,text,message_id,"
    "correlation_id,replay_count,body_bytes";

/* A name with a comma is in quotes, as in a query: header."a,b". Or all of it is. */
static bool read_column(Arena *arena, const char **cursor, const char **column, Error *err)
{
    const char *start = *cursor + strspn(*cursor, " \t");
    const char *at = start + field_prefix_size(start);
    g_autoptr(GString) quoted = g_string_new(NULL);
    if (quote_opens(at) && !quote_read(&at, quoted, err))
        return error_wrap(err, "columns");
    *cursor = at + strcspn(at, ",");
    bool is_all_quoted = quote_opens(start) && at + strspn(at, " \t") == *cursor;
    *column = is_all_quoted ? bytes_to_text(arena, bytes_of(quoted->str, quoted->len))
                            : g_strchomp(arena_copy(arena, start, (size_t)(*cursor - start)));
    return **column != '\0' ||
           error_set(err, ERROR_INVALID,
                     "the columns have an empty name; write such as id,key.order");
}

bool csv_read_columns(Arena *arena, TextList lists, TextList *out, Error *err)
{
    *out = (TextList){0};
    if (lists.count == 0)
        ARENA_APPEND(arena, lists.items, lists.count, default_columns);
    for (size_t i = 0; i < lists.count; i++) {
        const char *cursor = lists.items[i];
        do {
            const char *column = NULL;
            if (out->count == COLUMNS_MAX)
                return error_set(err, ERROR_INVALID, "an export has at most %d columns",
                                 COLUMNS_MAX);
            if (!read_column(arena, &cursor, &column, err))
                return false;
            ARENA_APPEND(arena, out->items, out->count, column);
        } while (*cursor++ == ',');
    }
    return true;
}

static void add_quoted(GString *text, Bytes cell)
{
    g_string_append_c(text, '"');
    for (size_t i = 0; i < cell.len; i++) {
        if (cell.data[i] == '"')
            g_string_append_c(text, '"');
        g_string_append_c(text, (char)cell.data[i]);
    }
    g_string_append_c(text, '"');
}

/* What is not a value, such as <undecoded> or hex:00, is never in quotes. A value that looks like
 * one always is. */
static void add_text(GString *text, Arena *arena, Bytes value)
{
    bool is_plain =
        value.len > 0 && g_ascii_isalnum(*value.data) && !bytes_has_prefix(value, "hex:");
    for (size_t i = 0; is_plain && i < value.len; i++)
        is_plain = g_ascii_isalnum(value.data[i]) || strchr("._-:/", value.data[i]);
    if (is_plain)
        g_string_append_len(text, (const char *)value.data, (gssize)value.len);
    else
        add_quoted(text, csv_guard(arena, value));
}

/* A spreadsheet rounds it, or drops its leading zeros. */
static bool is_fragile(Bytes value, const ExactNumber *number)
{
    Bytes size = bytes_slice(value, *value.data == '-', value.len);
    size_t digits = number->digits.len - bytes_contain(number->digits, BYTES("."));
    return (size.len > 1 && size.data[0] == '0' && g_ascii_isdigit(size.data[1])) ||
           digits > SPREADSHEET_DIGITS ||
           (digits > 0 &&
            (number->exponent > SPREADSHEET_DIGITS || number->exponent < SPREADSHEET_EXPONENT_MIN));
}

static bool has_controls(Bytes utf8)
{
    for (const char *at = (const char *)utf8.data; at < (const char *)utf8.data + utf8.len;
         at = g_utf8_next_char(at))
        if (g_unichar_iscntrl(g_utf8_get_char(at)) && *at != '\t' && *at != '\n' && *at != '\r')
            return true;
    return false;
}

static bool is_field(const char *column)
{
    return field_prefix_size(column) > 0 || g_ascii_strcasecmp(column, "body") == 0 ||
           g_ascii_strncasecmp(column, "record", strlen("record")) == 0;
}

/* A field is data, so it stays exact. The other columns are for reading, and stay on one line. */
static void add_value(Csv *csv, size_t column, const ExportCell *cell, Arena *arena, GString *text)
{
    CellCounts *counts = &csv->counts[column];
    bool is_exact = is_field(csv->columns.items[column]);
    Bytes value = cell->value_case == EXPORT_CELL__VALUE_TEXT ? cell->text : cell->bytes;
    const char *end = cell->cut ? "…" : "";
    ExactNumber number;
    counts->cut += cell->cut != 0;
    if (value.len == 0) {
        add_quoted(text, value);
    } else if (is_exact && (!bytes_are_utf8(value) || has_controls(value))) {
        counts->binary++;
        g_string_append_printf(text, "hex:%s%s", bytes_to_hex(arena, value), end);
    } else if (cell->cut || *value.data == '+' || (!is_exact && *value.data == '-') ||
               !number_parse(value, &number)) {
        const char *shown =
            is_exact ? arena_copy(arena, value.data, value.len) : text_line(arena, value);
        add_text(text, arena, bytes_of_string(arena_printf(arena, "%s%s", shown, end)));
    } else if (is_fragile(value, &number)) {
        counts->fragile++;
        g_string_append_printf(text, "\"%s%.*s\"", csv->for_spreadsheet ? "'" : "",
                               BYTES_FORMAT(value));
    } else {
        g_string_append_len(text, (const char *)value.data, (gssize)value.len);
    }
}

void csv_add_heading(const Csv *csv, GString *text)
{
    g_autoptr(Arena) arena = arena_new();
    /* The byte-order mark makes Excel read UTF-8. */
    g_string_append(text, "\xef\xbb\xbf");
    for (size_t i = 0; i < csv->columns.count; i++) {
        g_string_append(text, i > 0 ? "," : "");
        add_text(text, arena,
                 bytes_of_string(text_line(arena, bytes_of_string(csv->columns.items[i]))));
    }
    g_string_append(text, "\r\n");
}

void csv_add_row(Csv *csv, const ExportRow *row, GString *text)
{
    g_autoptr(Arena) arena = arena_new();
    for (size_t i = 0; i < row->n_cells; i++) {
        const ExportCell *cell = row->cells[i];
        g_string_append(text, i > 0 ? "," : "");
        if (cell->value_case) {
            add_value(csv, i, cell, arena, text);
        } else if (cell->undecoded) {
            csv->counts[i].undecoded++;
            g_string_append(text, "<undecoded>");
        } else {
            csv->counts[i].missing += is_field(csv->columns.items[i]);
            /* Most readers would skip a blank line. */
            g_string_append(text, row->n_cells == 1 ? "\"\"" : "");
        }
    }
    g_string_append(text, "\r\n");
}

void csv_add_notes(const Csv *csv, Arena *arena, ExportLettersResponse *out)
{
    for (size_t i = 0; i < csv->columns.count; i++) {
        const CellCounts *counts = &csv->counts[i];
        const struct {
            uint64_t count;
            const char *what;
        } notes[] = {
            {counts->missing, "left empty, where the field is missing or null"},
            {counts->undecoded, "written as <undecoded>, where dlo could not decode the letter"},
            {counts->binary, "written as hex:..., where the value is not text"},
            {counts->cut, "cut at 32,000 bytes, and ended with …"},
            {csv->for_spreadsheet ? 0 : counts->fragile,
             "with a number that is exact in the file, and that a spreadsheet would change. Import "
             "the column as text, or export it for a spreadsheet (--spreadsheet)"},
        };
        for (size_t n = 0; n < G_N_ELEMENTS(notes); n++) {
            if (notes[n].count == 0)
                continue;
            ExportNote *note = PROTO_NEW(arena, export_note);
            note->column = csv->columns.items[i];
            note->count = notes[n].count;
            note->text = notes[n].what;
            ARENA_APPEND(arena, out->notes, out->n_notes, note);
        }
    }
}
