/* config/archive.h: where cold storage is, and when letters go there. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

/* Each text is NULL when not set. */
typedef struct {
    const char *url;
    int64_t after_us;
    int64_t open_after_us; /* 0: open letters stay in the store. */
    int64_t retention_us;  /* 0: for ever. */
    bool automatic;
    int64_t every_us;
    int64_t file_letters;
    const char *endpoint;
    const char *region;
    const char *storage_class;
    const char *access_key_id;
    const char *secret_access_key;
    const char *session_token;

    /* From `url`: either a folder, or a bucket and a prefix that is empty or ends with a slash. */
    const char *folder;
    const char *bucket;
    const char *prefix;
} ArchiveConfig;
