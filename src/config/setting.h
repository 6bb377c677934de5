/* config/setting.h: the rows that settings are made of.
 *
 * A new section is a struct in config.h, a Section in a file of its own, its name in sections.h,
 * a row in the table of root.c, and its rows in docs/reference/config.md. See tokens.c. */
#pragma once
#include "config/config.h"
#include "config/node.h"

/* Each says what the file holds, and the type of the field. */
typedef enum {
    SETTING_TEXT,     /* const char *, and NULL when not set */
    SETTING_PATH,     /* The same, relative to the config file. */
    SETTING_ADDRESS,  /* The same, as HOST:PORT. */
    SETTING_HTTP_URL, /* The same, starting with http:// or https://. */
    SETTING_BOOL,     /* bool */
    SETTING_COUNT,    /* int64_t */
    SETTING_SIZE,     /* int64_t, in bytes */
    SETTING_DURATION, /* int64_t, in microseconds */
    SETTING_REAL,     /* double */
    SETTING_CHOICE,   /* An enum: 1 for the first of `choices`, and 0 when not set. */
    SETTING_CHOICES,  /* unsigned, from a list: bit 0 for the first of `choices` */
    SETTING_TEXTS,    /* TextList */
    SETTING_OPTIONS,  /* OptionList, from any keys with their values */
    SETTING_SECTION,  /* The struct of `section`. When absent it has its defaults and no checks. */
    SETTING_LIST,     /* {items, count} of the struct of `section` */
    SETTING_NAMED,    /* The same, from a map. Its keys go into the struct's first member. */
} SettingKind;

/* The layout of every list in config.h. */
typedef struct {
    char *items;
    size_t count;
} ItemList;

typedef struct Section Section;

typedef struct {
    const char *key;
    SettingKind kind;
    size_t offset;
    const char *help;
    const char *fallback; /* The default, as the file would spell it. */
    const char *least;    /* The limits of a number, spelt the same way. */
    const char *most;
    bool required;
    bool needs_restart;         /* SIGHUP applies every other setting. */
    bool unique;                /* A text that no two items of a list may share. */
    const char *const *choices; /* Ends with NULL. */
    const Section *section;
} Setting;

/* The start of a row: {SETTING("url", SETTING_TEXT, FixerConfig, url), .help = "..."} */
#define SETTING(name, setting_kind, Type, field)                                                   \
    .key = (name), .kind = (setting_kind), .offset = offsetof(Type, field)

typedef struct {
    Arena *arena;
    const Config *config;   /* Every value is read before the first check runs. */
    const ConfigNode *node; /* What the item was read from. */
} SectionCheck;

struct Section {
    const Setting *settings; /* Ends with a NULL key. */
    size_t size;
    bool shorthand;    /* A lone text stands for the first setting. */
    bool lone_map;     /* One item stands for a list of one. */
    bool any_name;     /* Its name is chosen elsewhere, so it may be any text. */
    bool has_own_page; /* The manual explains it apart from the other settings. */
    bool stays_whole;  /* While one of its settings waits for a restart, all of them do. */
    /* Optional. Refuses what the rows cannot, and fills in derived fields. Sections are checked in
     * the order of their rows, and before the section that holds them. */
    bool (*check)(const SectionCheck *check, void *item, Error *err);
};

/* Both put the file, line and key of the item's `key` before the message, and return false. With a
 * NULL or absent key they name the item. A message must not quote a value that may be a secret.
 *
 *     return query_parse(check->arena, rule->match, ...) || section_blame(check, "match", err); */
bool section_blame(const SectionCheck *check, const char *key, Error *err);
bool section_refuse(const SectionCheck *check, const char *key, Error *err, const char *problem);

/* Whether a variable or a flag can hold it: one value, or several between commas. */
bool setting_is_plain(const Setting *setting);
/* Reads one text into a field of a kind from SETTING_TEXT to SETTING_CHOICES. */
MUST_USE bool setting_parse(Arena *arena, const Setting *setting, const char *text, void *field,
                            Error *err);
/* Fills `config` from `root`, and runs the checks. */
MUST_USE bool config_bind(Arena *arena, const ConfigNode *root, char **environment, Config *config,
                          Error *err);
/* The same for the settings of `section` alone, and with each ${...} left as it is. */
MUST_USE bool config_bind_literally(Arena *arena, const Section *section, const ConfigNode *root,
                                    Config *config, Error *err);
/* Refuses a key of the map `node` that `section` lacks. It does not look at the values. */
MUST_USE bool config_check_keys(Arena *arena, const Section *section, const ConfigNode *node,
                                Error *err);
