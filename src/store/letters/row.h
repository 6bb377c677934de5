/* store/letters/row.h: a letter's narrow row, and filling it with its parts. */
#pragma once
#include "letter/letter.h"
#include "store/pg/statement.h"

/* With the fields that search.h lists, until it is filled. */
typedef struct {
    Id id;
    size_t size;
    Letter *letter;
} LetterRow;

/* Reads the columns of the view letter_row. */
LetterRow letter_row_read(Rows *rows, Arena *arena);

/* How many of the first `count` rows fit `byte_limit` once filled; at least one. */
size_t letter_rows_that_fit(const LetterRow *rows, size_t count, size_t byte_limit);
/* Makes the letters whole. One that has left the store meanwhile becomes NULL. */
MUST_USE bool letter_rows_fill(Db *db, LetterRow *rows, size_t count, Arena *arena, Error *err);
