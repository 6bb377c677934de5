/* cli/help.h: help, written from the table of commands. */
#pragma once
#include "cli/command.h"

/* For `help` itself, the list of all commands. */
void help_print(Cli *cli, const Command *command);

/* "dlo search [QUERY]" */
char *help_usage(Arena *arena, const Command *command);
/* "--server HOST:PORT" */
char *help_flag_usage(Arena *arena, const Flag *flag);
/* What it does, and its variable. */
const char *help_flag_text(Arena *arena, const Flag *flag);

/* What dlo is for. */
extern const char help_summary[];
/* The terms of a query, one a line. */
extern const char help_queries[];
