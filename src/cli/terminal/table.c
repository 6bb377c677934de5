/* cli/terminal/table.c: measuring, fitting and printing rows. */
#include "cli/terminal/table.h"

enum {
    GAP = 2,
    SHRUNK_WIDTH_MIN = 8,
    /* One huge cell must not pad every other row to its size. */
    PADDED_WIDTH_MAX = 100,
};

typedef struct {
    const char *text;
    Style style;
} Cell;

struct Table {
    Output *out;
    const Column *columns;
    size_t column_count;
    size_t *widths; /* They only grow, so that later rows stay under earlier ones. */
    bool needs_heading;
    Arena *arena; /* Holds the rows that are not printed yet. */
    Cell **rows;
    size_t row_count;
};

Table *table_new(Output *out, const Column *columns)
{
    Table *table = g_new(Table, 1);
    *table = (Table){.out = out, .columns = columns, .arena = arena_new()};
    while (columns[table->column_count].title)
        table->column_count++;
    table->widths = g_new(size_t, table->column_count);
    for (size_t i = 0; i < table->column_count; i++) {
        table->widths[i] = text_width(columns[i].title);
        table->needs_heading |= table->widths[i] > 0;
    }
    return table;
}

void table_free(Table *table)
{
    if (!table)
        return;
    arena_free(table->arena);
    g_free(table->widths);
    g_free(table);
}

void table_add(Table *table, const char *const *cells, size_t count)
{
    g_assert(count == table->column_count);
    Cell *row = ARENA_NEW(table->arena, Cell, count + 1); /* The last is for a detail. */
    for (size_t i = 0; i < count; i++) {
        row[i].text = text_line(table->arena, bytes_of_string(cells[i]));
        size_t width = text_width(row[i].text);
        table->widths[i] = MAX(table->widths[i], MIN(width, G_MAXUINT16));
    }
    ARENA_APPEND(table->arena, table->rows, table->row_count, row);
}

void table_style(Table *table, size_t column, Style style)
{
    g_assert(table->row_count > 0 && column < table->column_count);
    table->rows[table->row_count - 1][column].style = style;
}

void table_add_detail(Table *table, const char *text)
{
    g_assert(table->row_count > 0);
    table->rows[table->row_count - 1][table->column_count].text =
        arena_printf(table->arena, "  %s", text_line(table->arena, bytes_of_string(text)));
}

/* Takes from the widest column that may shrink, until the table fits or none can give more. */
static size_t *fitted_widths(const Table *table)
{
    size_t count = table->column_count;
    size_t *widths = arena_copy(table->arena, table->widths, count * sizeof *widths);
    size_t total = GAP * (count - 1);
    for (size_t i = 0; i < count; i++)
        total += widths[i];
    for (; table->out->width > 0 && total > table->out->width; total--) {
        size_t *widest = NULL;
        for (size_t i = 0; i < count; i++)
            if (table->columns[i].shrinks && widths[i] > (widest ? *widest : SHRUNK_WIDTH_MIN))
                widest = &widths[i];
        if (!widest)
            break;
        --*widest;
    }
    return widths;
}

static void print_row(const Table *table, const Cell *row, const size_t *widths)
{
    size_t spaces = 0; /* Owed before the next text, so that no line ends in blanks. */
    for (size_t i = 0; i < table->column_count; i++) {
        const char *text = row[i].text;
        if (table->out->width > 0 && table->columns[i].shrinks)
            text = text_fit(table->arena, text, widths[i]);
        size_t width = text_width(text);
        size_t padded = MIN(widths[i], PADDED_WIDTH_MAX);
        size_t padding = padded > width ? padded - width : 0;
        if (table->columns[i].is_number) {
            spaces += padding;
            padding = 0;
        }
        if (*text != '\0') {
            output_styled(table->out, row[i].style, "%*s%s", (int)spaces, "", text);
            spaces = 0;
        }
        spaces += padding + GAP;
    }
    output_newline(table->out);
    const char *detail = row[table->column_count].text;
    if (detail)
        output_line(table->out, "%s",
                    table->out->width ? text_fit(table->arena, detail, table->out->width) : detail);
}

void table_flush(Table *table)
{
    if (table->row_count == 0)
        return;
    const size_t *widths = fitted_widths(table);
    if (table->needs_heading) {
        Cell *heading = ARENA_NEW(table->arena, Cell, table->column_count + 1);
        for (size_t i = 0; i < table->column_count; i++)
            heading[i] = (Cell){table->columns[i].title, STYLE_BOLD};
        print_row(table, heading, widths);
        table->needs_heading = false;
    }
    for (size_t i = 0; i < table->row_count; i++)
        print_row(table, table->rows[i], widths);
    arena_free(table->arena);
    table->arena = arena_new();
    table->rows = NULL;
    table->row_count = 0;
}
