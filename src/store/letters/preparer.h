/* store/letters/preparer.h: the part of storing an arrival that needs no database: its cause, and
 * its compressed content. A writer does it unless the sender already has. */
#pragma once
#include "letter/identity/arrival.h"

typedef struct Prepared {
    const char *trace_id;
    const Cause *cause;
    Bytes dictionary; /* May be empty. */
    int64_t dictionary_id;
    Bytes content;
    size_t size; /* Uncompressed. */
} Prepared;

/* One thread's caches and buffers. */
typedef struct Preparer Preparer;
Preparer *preparer_new(void);
void preparer_free(Preparer *preparer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Preparer, preparer_free)

const Prepared *preparer_run(Preparer *preparer, Arena *arena, const Letter *letter);
