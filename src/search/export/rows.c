/* search/export/rows.c: the server reads the columns, since only it has the keys and decoders. */
#include "search/export/rows.h"

#include "letter/column.h"

enum {
    /* A spreadsheet's cell holds 32,767 characters, and the largest row fits a gRPC message. */
    CELL_BYTES_MAX = 32000
};

static ExportCell *cell_of(Arena *arena, const LetterColumn *column, BodyView *view)
{
    g_autoptr(Arena) scratch = arena_new();
    ExportCell *cell = PROTO_NEW(arena, export_cell);
    Bytes value;
    Truth present = letter_column_find(scratch, column, view, &value);
    cell->undecoded = present == TRUTH_UNKNOWN;
    if (present != TRUTH_YES)
        return cell;
    bool is_text = bytes_are_utf8(value);
    size_t size = MIN(value.len, CELL_BYTES_MAX);
    while (is_text && size < value.len && (value.data[size] & 0xc0) == 0x80)
        size--;
    cell->cut = size < value.len;
    cell->value_case = is_text ? EXPORT_CELL__VALUE_TEXT : EXPORT_CELL__VALUE_BYTES;
    *(is_text ? &cell->text : &cell->bytes) = bytes_copy(arena, bytes_slice(value, 0, size));
    return cell;
}

static ExportRow *row_of(Arena *arena, const LetterColumn *columns, size_t count, BodyView *view)
{
    ExportRow *row = PROTO_NEW(arena, export_row);
    row->id = arena_strdup(arena, view->letter->id);
    for (size_t i = 0; i < count; i++)
        ARENA_APPEND(arena, row->cells, row->n_cells, cell_of(arena, &columns[i], view));
    return row;
}

static bool fill(Reader *reader, Page *page, const LetterColumn *columns, size_t column_count,
                 ExportLettersResponse *out, Error *err)
{
    g_autoptr(Arena) scratch = arena_new();
    Search start = page->search;
    Found found;
    if (!reader_search(reader, &page->search, page->size, PAGE_BYTES_MAX, scratch, &found, err))
        return false;
    out->rows = ARENA_NEW(reader->arena, ExportRow *, found.count);
    size_t bytes = 0;
    for (out->n_rows = 0; out->n_rows < found.count; out->n_rows++) {
        g_auto(BodyView) view = query_view(start.query, found.letters[out->n_rows]);
        out->rows[out->n_rows] = row_of(reader->arena, columns, column_count, &view);
        bytes += export_row__get_packed_size(out->rows[out->n_rows]);
        if (bytes > PAGE_BYTES_MAX && out->n_rows > 0)
            break;
    }
    if (out->n_rows == found.count)
        return true;
    /* Rows may be larger than their letters. The page is then searched for again, so that its
     * counts are those of the letters that fit. */
    read_log_clear(reader->reads);
    page->search = start;
    page->size = out->n_rows;
    return fill(reader, page, columns, column_count, out, err);
}

bool export_rows_fill(Reader *reader, Page *page, TextList names, ExportLettersResponse *out,
                      Error *err)
{
    if (names.count > COLUMNS_MAX)
        return error_set(err, ERROR_INVALID, "an export has at most %d columns", COLUMNS_MAX);
    LetterColumn *columns = ARENA_NEW(reader->arena, LetterColumn, names.count);
    for (size_t i = 0; i < names.count; i++)
        if (!letter_column_parse(reader->arena, names.items[i], &reader->config->keys, &columns[i],
                                 err))
            return false;
    page->search.whole = true;
    return fill(reader, page, columns, names.count, out, err);
}
