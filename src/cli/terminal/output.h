/* cli/terminal/output.h: stdout or stderr. All text that passes through is made safe for a
 * terminal. */
#pragma once
#include "cli/terminal/text.h"

#include <stdio.h>

typedef enum {
    STYLE_PLAIN,
    STYLE_BOLD,
    STYLE_DIM,
    STYLE_RED,
    STYLE_GREEN,
    STYLE_YELLOW,
} Style;

typedef struct {
    FILE *file;
    bool is_terminal;
    bool has_colour;
    size_t width;    /* 0 when there is no limit. */
    bool has_status; /* A status line is showing, which the next write wipes. */
    int write_errno; /* Of the first write that failed; later ones are dropped. */
} Output;

Output output_of(FILE *file);

/* Line feeds pass, so put a sender's text through text_line to keep it on its line. */
void output_line(Output *out, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* Adds no line feed. */
void output_styled(Output *out, Style style, const char *format, ...) G_GNUC_PRINTF(3, 4);
/* A line that begins "warning: ". */
void output_warning(Output *out, const char *format, ...) G_GNUC_PRINTF(2, 3);
void output_newline(Output *out);
/* A protobuf message as one line of JSON. */
void output_json(Output *out, const void *message);
/* Exactly these bytes: the one write that is not made safe. */
void output_bytes(Output *out, Bytes bytes);

/* On a terminal only: a line that the next write replaces. */
void output_status(Output *out, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* A status with a bar, the counts, and `detail`, such as the rate and the time left. */
void output_progress(Output *out, uint64_t done, uint64_t total, const char *detail);
void output_clear_status(Output *out);

/* False once any write has failed. A command that streams calls it after each page, and returns
 * the failure; a closed pipe then ends the run quietly. */
MUST_USE bool output_flush(Output *out, Error *err);
