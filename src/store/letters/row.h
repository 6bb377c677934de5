/* store/letters/row.h: a letter's narrow row, and filling it with its parts. */
#pragma once
#include "access/scope.h"
#include "letter/state.h"
#include "store/blocks/loader.h"

typedef struct {
    Id blocks[2]; /* Of its report and of its drained copy. */
    bool has_old_parts;
} PartsPlace;

/* With the fields that search.h lists, until it is filled. */
typedef struct {
    Id id;
    size_t size;
    PartsPlace place;
    Letter *letter;
    /* For a search, which sets `letter` to NULL unless it matches. */
    bool is_unknown;
    bool needs_more;
} LetterRow;

/* Reads those columns of the view letter_view. */
#define LETTER_ROW_COLUMNS                                                                         \
    "id, size, report_block, copy_block, has_old_parts, cause, state, revision, doubt, job, "      \
    "previous, replay_count, reason, failed_at, broker, queue, confirmation"
LetterRow letter_row_read(Rows *rows, Arena *arena);

/* The column `confirmation`, where NULL reads as 0. */
Success success_of_column(int64_t column);
int success_column(Success success);

/* Sets the letter of each row that the scope does not own to NULL. */
MUST_USE bool letter_rows_keep_owned(Db *db, const Scope *scope, LetterRow *rows, size_t count,
                                     Error *err);
/* How many of the first `count` rows fit `byte_limit` once filled; at least one. */
size_t letter_rows_that_fit(const LetterRow *rows, size_t count, size_t byte_limit);
/* Gives the letters the loader's pieces. One that has left the store meanwhile becomes NULL. */
MUST_USE bool letter_rows_fill(Loader *loader, LetterRow *rows, size_t count, Arena *arena,
                               Error *err);
