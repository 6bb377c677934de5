/* store/blocks/part.h: a report or a drained copy, split into the pieces that a block keeps
 * apart, and the letter that two parts make. Pure. */
#pragma once
#include "letter/letter.h"

typedef enum {
    PART_REPORT = 1,
    PART_DRAINED = 2
} PartKind;

PartKind part_kind_of(const Letter *letter);

typedef enum {
    PIECE_ENVELOPE, /* All that is in none of the others. */
    PIECE_HEADERS,
    PIECE_TRACE,
    PIECE_BODY,
    PIECE_COUNT
} Piece;

/* The pieces that a reader needs. A letter that is read with fewer than all lacks the rest. */
typedef unsigned Pieces;
#define PIECES_OF(piece) (1U << (piece))
#define PIECES_ALL (PIECES_OF(PIECE_COUNT) - 1)
#define PIECES_BUT_TRACE (PIECES_ALL & ~PIECES_OF(PIECE_TRACE))

typedef struct {
    Bytes pieces[PIECE_COUNT];
    bool has_cut_headers; /* One of them holds the trace too, so they need the dictionary. */
    bool has_cut_schema;  /* The dictionary is its schema, which the envelope lacks. */
} SplitPart;

/* The dictionary of a letter that has its own schema, which all such letters share; or empty. */
Bytes part_schema_dictionary(Arena *arena, const Letter *letter);
/* Takes only what never changes, and leaves out the lines that `dictionary` has. That
 * may be empty. The result points into the letter. */
SplitPart part_split(Arena *arena, const Letter *letter, Bytes dictionary);
/* The same, with that dictionary. */
SplitPart part_split_without_schema(Arena *arena, const Letter *letter);
size_t part_size(const SplitPart *part);
/* The reverse, with copies in `arena`. Fails with ERROR_CORRUPT. */
MUST_USE bool part_join(Arena *arena, const SplitPart *part, Pieces pieces, Bytes dictionary,
                        Letter **out, Error *err);

/* Fills `letter` from its parts, either of which may be NULL. The message is as the broker had it,
 * and the failure as the consumer saw it. */
void parts_merge(Letter *letter, const Letter *report, const Letter *drained);
