/* broker/activemq/prepare.h: a stored message as ActiveMQ should get it. */
#pragma once
#include "broker/driver.h"

/* The message always has `jms`, with a kind. */
Message *amq_prepare(Arena *arena, const BrokerConfig *broker, const Letter *letter,
                     TextList *losses);
