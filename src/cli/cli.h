/* cli/cli.h: the command line's way in. */
#pragma once

/* Runs the command that `words` name, and gives the exit status. `words` ends with NULL. */
int cli_run(const char *const *words, char **environment);
