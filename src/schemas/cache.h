/* schemas/cache.h: what is known of schemas in memory, within limits. Only for files in schemas/,
 * which hold one lock around all of it. */
#pragma once
#include "letter/body/schema.h"
#include "store/schemas/kept.h"

/* A schema, compiled or found unusable. */
typedef struct {
    int64_t since_us;
    Id digest;
    Schema *schema;
    char *problem; /* Instead of `schema`. */
} Meaning;

/* What one id means or has meant, the latest first. */
typedef struct {
    Meaning *items;
    size_t count;
} Meanings;

/* Takes what it can from `known`, and compiles the rest. It needs no lock. */
Meanings meanings_compile(KeptSchemas kept, Meanings known);
Meanings meanings_copy(Meanings meanings);
void meanings_clear(Meanings *meanings);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Meanings, meanings_clear)
/* For a letter that was received then. NULL when there is none at all. */
const Meaning *meaning_at(Meanings meanings, int64_t time_us);

/* Times of letters are on the wall clock, and the others on the steady one. Zero is never. */
typedef struct {
    SchemaKey key;
    GList link;
    unsigned users; /* Threads that use it without the lock. It stays while there are any. */
    Meanings meanings;
    size_t size;
    Error problem; /* Why the last fetch gave nothing, if it has a code. */

    bool wants_load;
    int64_t loaded_us;
    int64_t loaded_for_us; /* The store had all that letters up to this time need. */

    int64_t fetch_due_us;
    bool is_fetching;
    unsigned failures;
    int64_t rests_until_us;     /* No fetch is due before this. */
    int64_t first_unchecked_us; /* The first arrival since the registry was last asked. */
    int64_t checks_paid_us;     /* Each check of a kept schema moves it on. */
} CacheEntry;

typedef struct {
    GTree *entries;
    GQueue by_use; /* The latest first. */
    size_t size;
} SchemaCache;

SchemaCache cache_new(void);
void cache_clear(SchemaCache *cache);
/* Finds or adds the entry, as the latest used. That may drop others. */
CacheEntry *cache_use(SchemaCache *cache, SchemaKey key);
/* Takes them over. */
void cache_set_meanings(SchemaCache *cache, CacheEntry *entry, Meanings meanings);
