/* broker/kafka/settings.h: a broker's url and options as librdkafka's configuration. */
#pragma once
#include "broker/kafka/library.h"
#include "config/config.h"

/* Refuses an option that librdkafka does not know, or that would break a promise. */
MUST_USE bool kafka_settings(const BrokerConfig *broker, rd_kafka_type_t role,
                             rd_kafka_conf_t **out, Error *err);
/* Empty when it is not set. */
char *kafka_setting(Arena *arena, const rd_kafka_conf_t *conf, const char *name);
/* dlo's own option of that name: a store's id, OWNER_UNMARKED, or "" when it is not set. */
const char *kafka_take_over_from(const BrokerConfig *broker);
/* `options` end with {0}. */
MUST_USE bool kafka_settings_add(rd_kafka_conf_t *conf, const Option *options, Error *err);
