/* broker/kafka/commits.h: a drain's committed offsets, which also betray a re-created topic.
 *
 * A connected consumer keeps its position when a topic is deleted and made anew, and librdkafka 2.0
 * shows no topic ids. But the broker drops a deleted topic's offsets: where one that this drain
 * committed is gone, its position is void, and it must start over. */
#pragma once
#include "base/id.h"
#include "broker/kafka/client.h"

typedef struct {
    KafkaClient *client;
    Id store;               /* Its mark goes with each offset, as the offset's metadata. */
    Partitions *known;      /* Those that this drain has committed in. */
    char faulty_topic[256]; /* That which the last failure was about, if it was about one. */
} KafkaCommits;

/* Fails when a known partition has no offset. */
MUST_USE bool kafka_commits_check(KafkaCommits *commits, Error *err);
/* Checks, and commits those of `offsets` whose partitions are still this member's. A commit lost to
 * a rebalance is no error: the records come again and are recognised. */
MUST_USE bool kafka_commit(KafkaCommits *commits, const Partitions *offsets, Error *err);
/* The id of the store whose mark a committed offset has, or NULL. */
const char *kafka_mark_of(const Partition *committed, Arena *arena);
/* A copy of `partitions` with the group's offsets, which are negative where it has none. */
MUST_USE bool kafka_committed(KafkaClient *client, const Partitions *partitions, Partitions **out,
                              Error *err);
