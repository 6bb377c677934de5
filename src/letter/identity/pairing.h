/* letter/identity/pairing.h: one report and one drained copy of the same death make one letter.
 * Pure. Equal messages pair one to one. Where two parts may be one message but that is not sure,
 * both are kept and the later is doubtful. */
#pragma once
#include "letter/identity/identity.h"

/* A stored letter that an arrival may belong to, or an arrival. */
typedef struct Part {
    Id id;
    const Letter *letter;
    Lineage lineage;
    bool is_stored;
    int64_t sent_at_us;       /* For a stored one: see `last_send_time_us`. */
    bool has_unseen_partners; /* For an arrival: more parts wait than the caller has brought. */

    /* `parts_pair` changes these, and an arrival's `lineage`. */
    bool waits;                 /* For its other half. */
    bool was_near_miss;         /* Another part is doubtful on its account. */
    const struct Part *partner; /* The earlier part that this arrival completes. */
} Part;

/* Whether it can be one half of a letter at all. */
bool arrival_may_pair(const Arrival *arrival, const Lineage *lineage);
Part part_of_arrival(Id id, const Letter *letter, Lineage lineage);
/* `letter` is whole, and has a message. */
Part part_of_stored(const Letter *letter, int64_t sent_at_us, bool waits, bool was_near_miss);

/* `parts` has the stored ones first, then the arrivals in their order. */
void parts_pair(Part *parts, size_t count, int64_t window_us);

/* For finding the stored letters that an arrival may belong to. They are stored, so they must never
 * change. Halves have the same key. Two tags of one class that differ belong to different messages,
 * and 0 has no class. A letter's position is 0 when it has none. */
#define PAIR_TAG_CLASS_SHIFT 56
Id pair_key_of(const Letter *letter);
int64_t pair_tag_of(const Letter *letter);
int64_t pair_position_of(const Letter *letter);
