/* broker/activemq/prepare.h: a stored message as ActiveMQ should get it. */
#pragma once
#include "broker/driver.h"

/* Afterwards the message has `jms`, with a kind. */
void amq_prepare(Arena *arena, const BrokerConfig *broker, const Letter *letter, Message *message,
                 TextList *losses);
