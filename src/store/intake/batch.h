/* store/intake/batch.h: the steps of the intake transaction, and what they hand each other. */
#pragma once
#include "letter/identity/identity.h"
#include "store/intake/intake.h"
#include "store/letters/change.h"
#include "store/letters/part.h"
#include "store/letters/preparer.h"
#include "store/pg/statement.h"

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
    const Prepared *part;
    Letter letter; /* The arrival's, with its time of receipt and trace id. */
    int64_t origin;
    const Cause *cause;
    int64_t cause_id;

    Lineage lineage;
    Id key; /* The arrival's, or the one derived from it that this entry holds. */
    bool duplicate;
    const struct Entry *repeats; /* When it duplicates an entry of this batch. */
    bool may_pair;
    PairKeys pair_keys; /* If it may. */
    bool waits;         /* For its other half. */
    bool was_near_miss;
    Id partner; /* The letter that it completes, if it is a second part. */
} Entry;

typedef struct {
    const Config *config;
    const Config *latest; /* For rules and alerts. */
    Db *db;
    Arena *arena;
    Entry *entries;
    size_t count;
    Tally *tally;
    /* The stored letters that this batch completes or follows, locked, sorted by id. */
    LetterStatus *locked;
    size_t locked_count;
    bool has_business_keys; /* Registered by any replica. */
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

static inline Doubt entry_doubt(const Entry *entry)
{
    return entry->lineage.is_doubtful ? DOUBT__DOUBT_POSSIBLE_REDELIVERY : DOUBT__DOUBT_UNSPECIFIED;
}

/* Reads the columns of the view letter_send. `origin` is the arrival's. */
LastSend last_send_read(Rows *rows, int64_t origin);

/* NULL when it is not among them. */
Entry *intake_entry(const IntakeBatch *batch, Id id);
LetterStatus *intake_locked(const IntakeBatch *batch, Id id);

/* In the order in which they run. The first only reads, before the transaction. */
MUST_USE bool intake_find_previous(IntakeBatch *batch, Error *err);
/* Its answer comes with that of the next step, and `intake_record_causes` reads it. */
MUST_USE bool intake_ask_about_causes(IntakeBatch *batch, Error *err);
MUST_USE bool intake_dedupe(IntakeBatch *batch, Error *err);
MUST_USE bool intake_find_partners(IntakeBatch *batch, Error *err);
MUST_USE bool intake_confirm_partners(IntakeBatch *batch, Error *err);
MUST_USE bool intake_record_second_deaths(IntakeBatch *batch, Error *err);
MUST_USE bool intake_record_causes(IntakeBatch *batch, Error *err);
/* `keys_found` gets a count for each business key. */
MUST_USE bool intake_write_rows(IntakeBatch *batch, int64_t *keys_found, Error *err);
MUST_USE bool intake_complete_letters(IntakeBatch *batch, Error *err);
MUST_USE bool intake_record_matches(IntakeBatch *batch, Error *err);
