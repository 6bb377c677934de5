/* store/pg/health.h: what the server says of itself. See also migrate.h and business_keys.h. */
#pragma once
#include "base/arena.h"
#include "base/id.h"
#include "store/store.h"

typedef struct {
    const char *place; /* HOST:PORT/DATABASE, as it was reached. */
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
/* What tells this store from any other. */
MUST_USE bool store_identity(Db *db, Id *out, Error *err);
/* Fails when the server's disk is full. A small write may still fit into a page that has room. */
MUST_USE bool store_check_room(Db *db, Error *err);
/* The earlier of this machine's time and the server's. Whatever is deleted for its age goes by
 * this, so that one clock that has jumped ahead destroys nothing. */
MUST_USE bool store_cautious_now(Db *db, int64_t *now_us, Error *err);
