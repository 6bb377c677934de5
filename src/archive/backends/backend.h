/* archive/backends/backend.h: where the archive's files lie: a folder or an S3 bucket. Safe from
 * any thread. A file's name is FOLDER/NAME below the archive's URL. Files are small enough to hold
 * in memory. */
#pragma once
#include "base/bytes.h"
#include "config/live.h"

#include <stdatomic.h>

typedef struct Backend Backend;

typedef struct {
    /* Durable and whole once true; never leaves part of `content` under `name`. */
    bool (*put)(Backend *, const char *name, Bytes content, Error *err);
    /* Fails with ERROR_NOT_FOUND, or with ERROR_TOO_LARGE past `limit`. */
    bool (*get)(Backend *, const char *name, size_t limit, Arena *, Bytes *out, Error *err);
    /* A missing file is no error. */
    bool (*remove)(Backend *, const char *name, Error *err);
    /* The names directly inside `folder`, which is "" for the top; none when it does not exist. */
    bool (*list)(Backend *, const char *folder, Arena *, TextList *out, Error *err);
    void (*close)(Backend *);
} BackendDriver;

/* The first member of each driver's state. */
struct Backend {
    const BackendDriver *driver;
    const ArchiveConfig *config;
    LiveConfig *live;     /* Set it to have each request use the latest keys. */
    atomic_bool stopping; /* Set it to make waits fail. */
};

/* Neither touches the disk or the network. */
Backend *folder_open(const ArchiveConfig *config);
Backend *s3_open(const ArchiveConfig *config);

static inline Backend *backend_open(const ArchiveConfig *config)
{
    return config->folder ? folder_open(config) : s3_open(config);
}
