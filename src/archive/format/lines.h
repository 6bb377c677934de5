/* archive/format/lines.h: letters as JSON Lines: the form of the archive, of exports and of
 * imports. */
#pragma once
#include "base/id.h"
#include "letter/letter.h"

#include <stdio.h>

/* Adds no line feed. The letter must be presentable. */
void line_append(GString *out, const Letter *letter);
/* For a line of the archive. Gives the letter as dlo holds it, with its exact texts in place. */
MUST_USE bool line_parse(Arena *arena, Bytes line, Letter **out, Error *err);
/* The id of a line that dlo wrote, without parsing the rest; no id for any other line. */
Id line_id(Bytes line);

/* Whether a file that begins so is compressed with zstd. */
bool lines_are_compressed(Bytes start);

/* Reads a file that is plain or compressed with zstd, in the memory of its longest line. */
typedef struct LineReader LineReader;
/* It closes `file`. */
LineReader *line_reader_new(FILE *file, size_t line_bytes_max);
/* `content` must outlive it. */
LineReader *line_reader_of(Bytes content);
void line_reader_free(LineReader *reader);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LineReader, line_reader_free)

typedef struct {
    Bytes text;      /* Valid until the next line is read. */
    uint64_t number; /* From 1; 0 at the end of the file. */
    bool too_long;   /* Then `text` is cut. */
} Line;
/* Passes over blank lines. Fails when the file cannot be read, or its compression is damaged. */
MUST_USE bool line_reader_next(LineReader *reader, Line *out, Error *err);
