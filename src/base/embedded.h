/* base/embedded.h: a file that the build put into the binary. */
#pragma once
#include <stddef.h>

/* Tables of these are sorted by path and end with a NULL name. A NUL follows the content. */
typedef struct {
    const char *name;
    const char *content;
    size_t size;
} EmbeddedFile;
