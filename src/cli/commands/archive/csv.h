/* cli/commands/archive/csv.h: an export as RFC 4180 CSV that is exact for a program, and harmless
 * in a spreadsheet. docs/guides/totals.md has the rules. */
#pragma once
#include "cli/command.h"
#include "dlo/v1/archive_service.pb-c.h"

/* Of one column: the cells that stderr tells of. */
typedef struct {
    uint64_t missing;
    uint64_t undecoded;
    uint64_t binary;
    uint64_t cut;
    uint64_t fragile; /* Numbers that a spreadsheet would change. */
} CellCounts;

typedef struct {
    Cli *cli;
    TextList columns;
    bool for_spreadsheet;
    CellCounts *counts;
} Csv;

/* Reads --columns and --spreadsheet. */
MUST_USE bool csv_start(Cli *cli, Csv *out, Error *err);
void csv_add_heading(const Csv *csv, GString *text);
MUST_USE bool csv_add_row(Csv *csv, const ExportRow *row, GString *text, Error *err);
/* Says on stderr which cells do not hold their values as they are. */
void csv_finish(const Csv *csv);

/* Whether a file's first line begins with the name of a column. */
bool csv_is_heading(Bytes line);
