/* broker/kafka/commits.h: a drain's committed offsets, which also betray a re-created topic.
 *
 * A connected consumer keeps its position when a topic is deleted and made anew, and librdkafka 2.0
 * shows no topic ids. But the broker drops a deleted topic's offsets: where one that this drain
 * committed is gone, its position is void, and it must start over. */
#pragma once
#include "broker/kafka/client.h"

/* `known` lists the partitions that this drain has committed in. Fails when one has no offset. */
MUST_USE bool kafka_commits_check(KafkaClient *client, const Partitions *known, Error *err);
/* Checks, commits those of `offsets` whose partitions are still this member's, and adds them to
 * `known`. A commit lost to a rebalance is no error: the records come again and are recognised. */
MUST_USE bool kafka_commit(KafkaClient *client, Partitions *known, const Partitions *offsets,
                           Error *err);
/* A copy of `partitions` with the group's offsets, which are negative where it has none. */
MUST_USE bool kafka_committed(KafkaClient *client, const Partitions *partitions, Partitions **out,
                              Error *err);
