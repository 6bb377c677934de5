/* broker/kafka/prepare.h: a letter's message as a Kafka record can hold it. */
#pragma once
#include "broker/driver.h"

/* Afterwards every header is at depth 0, and is text, bytes or null. */
void kafka_prepare(Arena *arena, const BrokerConfig *broker, const Letter *letter, Message *message,
                   TextList *losses);
