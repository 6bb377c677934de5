/* broker/rabbitmq/prepare.h: all that a replay to RabbitMQ changes unasked. */
#pragma once
#include "broker/driver.h"

void rabbit_prepare(Arena *arena, const BrokerConfig *broker, const Letter *letter,
                    Message *message, TextList *losses);
