/* search/totals/chains.h: counting a message once, however often it died. Letters that
 * `previous_id` links, directly or through letters that do not match, are one chain. */
#pragma once
#include "base/id.h"
#include "letter/letter.h"

enum {
    CHAIN_MARKS_MAX = 4000000
};

/* Gives the narrow fields of each letter, and NULL for one that is not in the store. */
typedef bool ChainLoader(void *context, IdList ids, Arena *arena, Letter **letters, Error *err);

/* A mark is the id of a letter whose chain has been counted. */
typedef struct {
    ChainLoader *load;
    void *context;
    size_t marks_max;
    IdList earlier; /* From chains_keep, in an earlier call. Borrowed. */
    /* Counted chains that go on before a letter which is gone, and after their counted letter. Two
     * of them, one of each kind, may be halves of one chain. */
    uint64_t gap_count;
    uint64_t continued_count;

    GTree *marks; /* Made since. */
    uint32_t walk;
} Chains;

void chains_clear(Chains *chains);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Chains, chains_clear)

/* For letters that come newest first: whether an earlier one was of the same chain. */
MUST_USE bool chains_fold(Chains *chains, Letter *const *letters, size_t count, bool *is_folded,
                          Error *err);
/* Appends the marks that letters past `cursor` may need, sorted, and says how many they are. */
size_t chains_keep(const Chains *chains, Id cursor, GByteArray *out);
