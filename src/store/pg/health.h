/* store/pg/health.h: what the server says of itself. See also migrate.h and business_keys.h. */
#pragma once
#include "base/arena.h"
#include "store/store.h"

typedef struct {
    const char *version;
    int major_version;
    const char *encoding;
    /* Without these two a power cut can lose or corrupt what was acknowledged. */
    bool fsync;
    bool full_page_writes;
    int64_t clock_skew_us;            /* How far this machine's clock is ahead of the server's. */
    const char *synchronous_standbys; /* The setting, which is "" when commits wait for none. */
    bool has_standby;                 /* One is connected, or has a slot. */
} StoreFacts;

MUST_USE bool store_facts(Db *db, Arena *arena, StoreFacts *out, Error *err);
/* The earlier of this machine's time and the server's. Whatever is deleted for its age goes by
 * this, so that one clock that has jumped ahead destroys nothing. */
MUST_USE bool store_cautious_now(Db *db, int64_t *now_us, Error *err);
