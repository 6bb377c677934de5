/* cli/command.h: what a command is, and what it is given to run with. */
#pragma once
#include "cli/terminal/output.h"
#include "config/config.h"

typedef struct {
    const char *name;  /* Without the dashes. */
    const char *value; /* Such as "FILE"; NULL for a switch. */
    const char *help;
    const char *variable; /* Read when the flag is not given; or NULL. */
    bool repeats;
} Flag;

typedef enum {
    COMMAND_LOCAL = 1, /* It calls no server, so it takes no TLS flags. */
    COMMAND_QUERY = 2, /* Its operands are a query, and may begin with a dash. */
    COMMAND_NOTE = 4,  /* It takes --note. */
    COMMAND_ASKS = 8,  /* It takes --yes. */
} CommandTrait;

typedef struct Cli Cli;
typedef struct Client Client;
typedef struct Progress Progress;

typedef struct {
    const char *name; /* A subcommand has two words: "causes mute". */
    /* Such as "ID [TEXT]", which also says how many there must be. "..." allows any more. */
    const char *operands;
    const char *summary;     /* One line, without a full stop. */
    const char *description; /* Lines of at most 80 columns; or NULL. */
    const char *examples;    /* One a line; or NULL. */
    const Flag *flags;       /* Ends with a NULL name; or NULL. */
    unsigned traits;
    /* A failure is printed for it, and its code gives the exit status: 2 for ERROR_INVALID. */
    bool (*run)(Cli *cli, Error *err);
} Command;

/* One run of one command. */
struct Cli {
    Arena *arena; /* Lasts for the whole run, so give each page of a list its own. */
    const Command *command;
    TextList operands;
    const char *query; /* The operands of a COMMAND_QUERY as one query; "" without any. */
    OptionList flags;  /* In the order given. A switch has the value "". */
    bool json;
    Output *out;        /* stdout: data, and nothing else. */
    Output *messages;   /* stderr. */
    Client *client;     /* Opened by the first call. */
    Progress *progress; /* Of the long work under way; or NULL. */
    int exit_status;    /* For a run that returns true. */
};

/* Every flag that the command takes, its own first. Ends with NULL. */
const Flag **command_flags(Arena *arena, const Command *command);

/* NULL when it was not given. */
const char *flag_text(const Cli *cli, const char *name);
const char *flag_text_or(const Cli *cli, const char *name, const char *fallback);
bool flag_is_set(const Cli *cli, const char *name);
/* Every value of a flag that repeats. */
TextList flag_texts(const Cli *cli, const char *name);
/* These leave `*out` alone when the flag was not given. */
MUST_USE bool flag_number(const Cli *cli, const char *name, uint64_t most, uint64_t *out,
                          Error *err);
MUST_USE bool flag_duration(const Cli *cli, const char *name, int64_t *out_us, Error *err);
