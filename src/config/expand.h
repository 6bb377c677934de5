/* config/expand.h: ${VARIABLE}, ${VARIABLE:-default} and ${file:PATH} inside a value. */
#pragma once
#include "config/node.h"

/* What was put in is not expanded again, and no error quotes it. */
MUST_USE bool config_expand(Arena *arena, const ConfigNode *node, char **environment,
                            const char **text, Error *err);
/* `path` with ~/ as the home folder and, where the node is in a file, relative to that file. */
const char *config_resolve_path(Arena *arena, const ConfigNode *node, char **environment,
                                const char *path);
