/* store/letters/preparer.h: the part of storing an arrival that needs no database: its cause, its
 * keys and its pieces. A writer does it unless the sender already has. */
#pragma once
#include "config/live.h"
#include "letter/identity/arrival.h"
#include "store/blocks/part.h"
#include "store/letters/hashes.h"

typedef struct Prepared {
    const char *trace_id;
    const Cause *cause;
    Bytes dictionary;      /* May be empty. */
    int64_t dictionary_id; /* 0 if it is. */
    KeyHashes keys;
    SplitPart split;
    size_t size;         /* With what was cut out. */
    uint64_t generation; /* Of the config, which decides the cause and the keys. */
} Prepared;

/* Sets `split` and `size`, once any dictionary of frames is chosen. Without one, the letter's own
 * schema becomes its dictionary, so that the store has it once. */
void prepared_split(Prepared *prepared, Arena *arena, const Letter *letter);

/* One thread's caches. */
typedef struct Preparer Preparer;
/* `held` must outlive it. */
Preparer *preparer_new(const HeldConfig *held);
void preparer_free(Preparer *preparer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Preparer, preparer_free)

/* The result points into the letter. */
const Prepared *preparer_run(Preparer *preparer, Arena *arena, const Letter *letter);
