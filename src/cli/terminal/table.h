/* cli/terminal/table.h: columns that align in any script and fit the terminal. */
#pragma once
#include "cli/terminal/output.h"

typedef struct {
    const char *title; /* "" in every column leaves the heading out. NULL ends the list. */
    bool is_number;    /* Aligned to the right. */
    bool shrinks;      /* May be cut to fit a terminal. Never set it for an id. */
} Column;

typedef struct Table Table;

/* `columns` must outlive the table. */
Table *table_new(Output *out, const Column *columns);
void table_free(Table *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Table, table_free)

/* Copies one cell for each column, making each a safe line. */
void table_add(Table *table, const char *const *cells, size_t count);
#define TABLE_ADD(table, ...)                                                                      \
    table_add((table), (const char *const[]){__VA_ARGS__},                                         \
              sizeof((const char *const[]){__VA_ARGS__}) / sizeof(char *))
/* Colours a cell of the row added last. */
void table_style(Table *table, size_t column, Style style);

/* Puts a line under the row added last, across all columns. */
void table_add_detail(Table *table, const char *text);

/* Prints and forgets the rows added so far, the first time under the heading. More may follow. */
void table_flush(Table *table);
