/* archive/archive.h: what every operation on the archive works with. */
#pragma once
#include "archive/backends/backend.h"
#include "store/store.h"

/* For one thread, and one call or run. */
typedef struct {
    const Config *config;
    Backend *backend; /* NULL when no archive is configured. */
    Db *db;
} Archive;
