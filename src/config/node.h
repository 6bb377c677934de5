/* config/node.h: settings as they were written, in the file, a variable or a flag. */
#pragma once
#include "base/bytes.h"
#include "base/error.h"

typedef enum {
    NODE_EMPTY,
    NODE_TEXT,
    NODE_LIST,
    NODE_MAP
} NodeKind;

typedef struct ConfigNode ConfigNode;
struct ConfigNode {
    NodeKind kind;
    const char *key;    /* In a map. */
    const char *place;  /* Such as "dlo.yaml:4: brokers.rabbit.url", "DLO_GRPC" or "--grpc". */
    const char *folder; /* Where its relative paths start; NULL outside the file. */
    const char *text;
    ConfigNode **children;
    size_t count;
};

enum {
    CONFIG_BYTES_MAX = 1024 * 1024,
    CONFIG_DEPTH_MAX = 16,
    CONFIG_VALUES_MAX = 20000
};

/* The root is a map, even for an empty file. */
MUST_USE bool config_node_read(Arena *arena, const char *path, ConfigNode **root, Error *err);
/* The same for the text of such a file. `path` must outlive the nodes. */
MUST_USE bool config_node_parse(Arena *arena, const char *path, Bytes text, ConfigNode **root,
                                Error *err);
/* The whole of a config or secret file, which may be a pipe. A NUL follows it. */
MUST_USE bool config_file_read(Arena *arena, const char *path, char **text, size_t *size,
                               Error *err);
/* NULL when `map` has no such key. */
ConfigNode *config_node_child(const ConfigNode *map, const char *key);
/* Refuses the node, after its place. */
bool config_node_fail(const ConfigNode *node, Error *err, const char *format, ...)
    G_GNUC_PRINTF(3, 4);
