/* search/export/csv.h: an export as RFC 4180 CSV that is exact for a program, and harmless in a
 * spreadsheet. docs/guides/totals.md has the rules. */
#pragma once
#include "base/arena.h"
#include "base/error.h"
#include "base/lists.h"
#include "dlo/v1/archive_service.pb-c.h"

/* Of one column: the cells that the notes tell of. */
typedef struct {
    uint64_t missing;
    uint64_t undecoded;
    uint64_t binary;
    uint64_t cut;
    uint64_t fragile; /* Numbers that a spreadsheet would change. */
} CellCounts;

typedef struct {
    TextList columns;
    bool for_spreadsheet;
    CellCounts *counts; /* One for each column. */
} Csv;

/* Each of `lists` has names with commas between them. With no list, the usual columns. */
MUST_USE bool csv_read_columns(Arena *arena, TextList lists, TextList *out, Error *err);
void csv_add_heading(const Csv *csv, GString *text);
void csv_add_row(Csv *csv, const ExportRow *row, GString *text);
/* Says which cells do not hold their values as they are. */
void csv_add_notes(const Csv *csv, Arena *arena, ExportLettersResponse *out);
