/* search/export/content.c: JSON Lines or CSV, which may be much longer than what they hold. */
#include "search/export/content.h"

#include "archive/format/lines.h"
#include "search/export/csv.h"

bool export_write_content(Arena *arena, const ExportLettersRequest *request, TextList columns,
                          ExportLettersResponse *out, size_t *fitting)
{
    bool is_csv = request->format == EXPORT_FORMAT__EXPORT_FORMAT_CSV;
    size_t count = is_csv ? out->n_rows : out->n_letters;
    Csv csv = {columns, request->spreadsheet, ARENA_NEW(arena, CellCounts, columns.count)};
    g_autoptr(GString) text = g_string_new(NULL);
    if (is_csv && *request->page_token == '\0')
        csv_add_heading(&csv, text);
    for (size_t i = 0; i < count; i++) {
        if (is_csv) {
            csv_add_row(&csv, out->rows[i], text);
        } else {
            line_append(text, out->letters[i]);
            g_string_append_c(text, '\n');
        }
        if (text->len > PAGE_BYTES_MAX && i > 0) {
            *fitting = i;
            return false;
        }
    }
    if (count > 0)
        out->last_id = is_csv ? out->rows[count - 1]->id : out->letters[count - 1]->id;
    out->content = bytes_copy(arena, bytes_of(text->str, text->len));
    out->letter_count = count;
    out->n_letters = out->n_rows = 0;
    csv_add_notes(&csv, arena, out);
    return true;
}
