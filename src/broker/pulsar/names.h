/* broker/pulsar/names.h: the names of topics and of their partitions. */
#pragma once
#include "base/bytes.h"
#include "base/error.h"

/* "orders" and "public/default/orders" are "persistent://public/default/orders". */
const char *pulsar_full_name(Arena *arena, const char *name);
/* Why that is no name of a persistent topic, as a clause; or NULL. It may be short. */
const char *pulsar_name_fault(const char *name);
/* "tenant/namespace", of a name without a fault. */
const char *pulsar_namespace_of(Arena *arena, const char *name);

/* The N of a name that ends in "-partition-N"; else -1. */
int pulsar_partition_of(const char *name);
/* The name without that ending. */
const char *pulsar_topic_of(Arena *arena, const char *name);
/* For partition -1, the topic itself. */
const char *pulsar_partition_name(Arena *arena, const char *topic, int partition);
