/* broker/pulsar/replay/partition.h: the partition that a message belongs on. Pure.
 * Pulsar's clients hash keys in different ways, and nothing tells which a topic's producers use. */
#pragma once
#include "letter/letter.h"

/* For a topic with `count` partitions, one at least. `known` is where a producer put this message
 * among as many, or -1. `turn` spreads messages that have no key. */
int pulsar_choose_partition(const Message *message, int count, int known, uint64_t turn);
