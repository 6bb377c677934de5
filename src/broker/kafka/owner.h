/* broker/kafka/owner.h: whose drain a topic is within one consumer group. Pure.
 *
 * Members of a group share its topics, so two stores in one group would each get a part. A drain
 * therefore writes its store's mark beside every offset that it commits, and reads no topic that
 * has another's. Whoever is given partition 0 of a topic without a mark puts the first one. */
#pragma once
#include "broker/driver.h"

/* The value of the option take_over_from for offsets that have no mark. */
#define OWNER_UNMARKED "unmarked"

typedef enum {
    OWNER_UNDECIDED, /* Not looked at yet, or the group cannot tell for now. */
    OWNER_NOBODY,    /* The drain joins the group, and reads nothing until the topic has a mark. */
    OWNER_WE,
    OWNER_OTHER_STORE,
    OWNER_UNMARKED_OFFSETS, /* Someone who leaves no mark has read it. */
    OWNER_OTHER_MEMBER,     /* It could be taken, but a member of the group is reading it. */
} Owner;

typedef struct {
    const char *mark; /* The store named in the first partition that has a mark, or NULL. */
    bool has_offsets; /* The group has read some of it. */
    bool was_drained; /* This store has had messages from a drain that reads the topic. */
    Fact has_member;  /* Unknown until it is asked, and while the group rebalances. */
    Owner previous;
} OwnerEvidence;

/* `take_over_from` is "" when it is not set. */
Owner kafka_owner(OwnerEvidence evidence, const char *store, const char *take_over_from);
bool kafka_owner_is_other(Owner owner);
