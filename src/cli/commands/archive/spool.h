/* cli/commands/archive/spool.h: numbered records that are put aside and then read back in order. A
 * few stay in memory; more go to a temporary file that has no name. */
#pragma once
#include "base/bytes.h"
#include "base/error.h"

#include <stdint.h>

typedef struct Spool Spool;

Spool *spool_new(void);
void spool_free(Spool *spool);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Spool, spool_free)

/* `number` is not 0. Nothing may be added once reading has begun. */
MUST_USE bool spool_add(Spool *spool, uint64_t number, Bytes record, Error *err);
/* `*number` is 0 after the last. `*record` is valid until the next call. */
MUST_USE bool spool_next(Spool *spool, uint64_t *number, Bytes *record, Error *err);
