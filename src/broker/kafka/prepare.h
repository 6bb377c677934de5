/* broker/kafka/prepare.h: a letter's message as a Kafka record can hold it. */
#pragma once
#include "broker/driver.h"

/* Every header of the result is at depth 0, and is text, bytes or null. */
Message *kafka_prepare(Arena *arena, const BrokerConfig *broker, const Letter *letter,
                       TextList *losses);
