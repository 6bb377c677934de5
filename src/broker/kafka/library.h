/* broker/kafka/library.h: librdkafka, with cleanup for its types. Only its 2.0 API is used. */
#pragma once
#include <glib.h>
#include <librdkafka/rdkafka.h>

typedef rd_kafka_topic_partition_t Partition;
typedef rd_kafka_topic_partition_list_t Partitions;
typedef const rd_kafka_metadata_t Metadata;
typedef const struct rd_kafka_group_list GroupList;

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Partitions, rd_kafka_topic_partition_list_destroy)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Metadata, rd_kafka_metadata_destroy)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GroupList, rd_kafka_group_list_destroy)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(rd_kafka_conf_t, rd_kafka_conf_destroy)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(rd_kafka_event_t, rd_kafka_event_destroy)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(rd_kafka_message_t, rd_kafka_message_destroy)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(rd_kafka_queue_t, rd_kafka_queue_destroy)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(rd_kafka_topic_t, rd_kafka_topic_destroy)

/* for (EACH_PARTITION(each, list)) */
#define EACH_PARTITION(each, list)                                                                 \
    Partition *each = (list)->elems;                                                               \
    each &&each < (list)->elems + (list)->cnt;                                                     \
    each++
