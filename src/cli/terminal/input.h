/* cli/terminal/input.h: what a command reads: files, stdin, and answers to questions. */
#pragma once
#include "cli/command.h"

/* The exact bytes of a file, or of stdin for "-", followed by a NUL. Stops reading at `limit`. */
MUST_USE bool input_read(Arena *arena, const char *path, size_t limit, Bytes *out, Error *err);

/* Whether a person is there to answer: stdin and stderr are terminals. */
bool input_is_interactive(void);
/* The line typed, trimmed and in lower case; "" at the end of input. */
const char *input_ask(Cli *cli, const char *question);
/* True with --yes, or when the answer is yes. Adds " [y/N]". Fails without a terminal. */
MUST_USE bool input_confirm(Cli *cli, const char *question, Error *err);
