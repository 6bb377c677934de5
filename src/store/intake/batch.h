/* store/intake/batch.h: the steps that intake.c takes a batch through, and what they share. */
#pragma once
#include "letter/identity/identity.h"
#include "store/intake/intake.h"
#include "store/letters/change.h"
#include "store/letters/writer.h"
#include "store/pg/statement.h"

#include <stdlib.h>

/* What a part is found by: see letter/identity/pairing.h. */
typedef struct {
    Id key;
    int64_t origin; /* 0 when it does not state it. */
    int64_t tag;
    int64_t position;
} PairKeys;

/* One arrival. */
typedef struct Entry {
    Id id; /* Minted for it. Entries are in order of id. */
    const Arrival *arrival;
    Receipt *receipt;
    Letter letter; /* The arrival's, with its time of receipt and trace id. */
    NewPart part;  /* What is stored, unless it is a duplicate. */

    Lineage lineage;
    Id key; /* The arrival's, or the one derived from it that this entry holds. */
    bool duplicate;
    const struct Entry *repeats; /* When it duplicates an entry of this batch. */
    bool may_pair;
    PairKeys pair_keys; /* If it has a message, and is a drained copy or may get one. */
    bool waits;         /* For its other half. */
    bool was_near_miss;
    Id partner;           /* The letter that it completes, if it is a second part. */
    LetterStatus *closes; /* The replayed or returned letter that it follows, or NULL. */
} Entry;

typedef struct {
    const Config *config;
    Db *db;
    Arena *arena;
    Entry *entries;
    size_t count;
    bool is_converting; /* Some letters of 0.1.0 are not yet in `sent` and `pair_key`. */
    bool has_copies;    /* A job has sent copies of late. */
    LetterWriter writer;
    NewPart **parts; /* Of every entry at first, and in the end only those to store. */
    size_t part_count;
    /* The stored letters that this batch completes or follows, locked, sorted by id. */
    LetterStatus *locked;
    size_t locked_count;
    DbTable unmarked;         /* For sql_sent_find. */
    DbTable unpaired_changes; /* For sql_unpaired_settle. */
} IntakeBatch;

/* It becomes a letter of its own. */
static inline bool entry_is_new(const Entry *entry)
{
    return !entry->duplicate && !id_is_set(entry->partner);
}

/* The letter that it follows, or no id. */
static inline Id entry_previous(const Entry *entry)
{
    return entry->lineage.link ? entry->lineage.mark.letter : (Id){0};
}

/* Both give NULL when it is not among them. */
static inline Entry *intake_entry(const IntakeBatch *batch, Id id)
{
    return bsearch(&id, batch->entries, batch->count, sizeof(Entry), id_order);
}

static inline LetterStatus *intake_locked(const IntakeBatch *batch, Id id)
{
    return change_find(batch->locked, batch->locked_count, id);
}

/* Reads the columns of the view letter_send. `origin` is the arrival's. */
LastSend last_send_read(Rows *rows, const Origin *origin);

/* Ask: these only send their first questions, so that all of them share one round trip. */
MUST_USE bool intake_ask_previous(IntakeBatch *batch, Error *err);
MUST_USE bool intake_lock_pair_keys(IntakeBatch *batch, Error *err);
MUST_USE bool intake_claim_keys(IntakeBatch *batch, Error *err);
/* Load: the stored letters that each arrival may follow, repeat or complete. */
MUST_USE bool intake_load_copies(IntakeBatch *batch, Error *err);
MUST_USE bool intake_load_previous(IntakeBatch *batch, Error *err);
MUST_USE bool intake_load_duplicates(IntakeBatch *batch, Error *err);
MUST_USE bool intake_load_partners(IntakeBatch *batch, Error *err);
/* Write: what arrivals change in other letters. */
MUST_USE bool intake_write_second_deaths(IntakeBatch *batch, Error *err);
MUST_USE bool intake_write_pairs(IntakeBatch *batch, Error *err);
