/* support/memory_store.h: letters in memory, stored by the same pure decisions as in PostgreSQL. */
#pragma once
#include "letter/identity/pairing.h"
#include "letter/state.h"

typedef struct {
    LetterStatus status;
    Letter *letter; /* Its state and doubt follow `status`. */
    const char *target;
    int64_t sent_at_us;
    SentDigest sent;
    bool waits;
    bool was_near_miss;
} StoredLetter;

typedef struct {
    Id key;
    StoredLetter *letter;
    Fingerprint fingerprint;
    bool by_redelivery;
} StoredKey;

typedef struct {
    Arena *arena;
    int64_t now_us;
    int64_t pairing_window_us;
    StoredLetter **letters;
    size_t count;
    StoredKey *keys;
    size_t key_count;
} MemoryStore;

/* Its own new letter, the one that it completed, or the one that it repeats. */
StoredLetter *memory_store_add(MemoryStore *store, const Arrival *arrival);
/* NULL when there is none. */
StoredLetter *memory_store_find(const MemoryStore *store, Id id);
void stored_apply(StoredLetter *stored, LetterEvent event);
void stored_claim(const MemoryStore *store, StoredLetter *stored, Id job, const char *target,
                  const Message *sent);
