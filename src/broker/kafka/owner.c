/* broker/kafka/owner.c: a mark decides; without one, any sign of another reader counts. */
#include "broker/kafka/owner.h"

static Owner unless_being_read(OwnerEvidence evidence, Owner owner)
{
    /* The drain may have joined, and be that member itself. */
    if (evidence.previous == owner || evidence.has_member == FACT_NO)
        return owner;
    return evidence.has_member == FACT_YES || evidence.previous == OWNER_OTHER_MEMBER
               ? OWNER_OTHER_MEMBER
               : OWNER_UNDECIDED;
}

Owner kafka_owner(OwnerEvidence evidence, const char *store, const char *take_over_from)
{
    if (evidence.mark && g_str_equal(evidence.mark, store))
        return OWNER_WE;
    if (evidence.mark)
        return g_str_equal(evidence.mark, take_over_from) ? unless_being_read(evidence, OWNER_WE)
                                                          : OWNER_OTHER_STORE;
    /* A mark goes when offsets are reset or expire, and with a topic that is made anew. */
    if (evidence.previous == OWNER_WE || evidence.previous == OWNER_OTHER_STORE)
        return evidence.previous;
    if (!evidence.has_offsets)
        return unless_being_read(evidence, OWNER_NOBODY);
    return evidence.was_drained || g_str_equal(take_over_from, OWNER_UNMARKED)
               ? OWNER_WE
               : OWNER_UNMARKED_OFFSETS;
}

bool kafka_owner_is_other(Owner owner)
{
    return owner == OWNER_OTHER_STORE || owner == OWNER_UNMARKED_OFFSETS ||
           owner == OWNER_OTHER_MEMBER;
}
