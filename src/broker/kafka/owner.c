/* broker/kafka/owner.c: a mark decides; without one, any sign of another reader counts. */
#include "broker/kafka/owner.h"

static Owner unless_being_read(TopicSigns signs, Owner owner)
{
    /* The drain may have joined, and be that member itself. */
    if (signs.previous == owner || signs.has_member == FACT_NO)
        return owner;
    return signs.has_member == FACT_YES || signs.previous == OWNER_OTHER_MEMBER ? OWNER_OTHER_MEMBER
                                                                                : OWNER_UNDECIDED;
}

Owner kafka_owner(TopicSigns signs, const char *store, const char *take_over_from)
{
    if (signs.mark && g_str_equal(signs.mark, store))
        return OWNER_WE;
    if (signs.mark)
        return g_str_equal(signs.mark, take_over_from) ? unless_being_read(signs, OWNER_WE)
                                                       : OWNER_OTHER_STORE;
    /* A mark goes when offsets are reset or expire, and with a topic that is made anew. */
    if (signs.previous == OWNER_WE || signs.previous == OWNER_OTHER_STORE)
        return signs.previous;
    if (!signs.has_offsets)
        return unless_being_read(signs, OWNER_NOBODY);
    return signs.was_drained || g_str_equal(take_over_from, OWNER_UNMARKED)
               ? OWNER_WE
               : OWNER_UNMARKED_OFFSETS;
}

bool kafka_owner_is_other(Owner owner)
{
    return owner == OWNER_OTHER_STORE || owner == OWNER_UNMARKED_OFFSETS ||
           owner == OWNER_OTHER_MEMBER;
}
