/* broker/rabbitmq/rabbitmq.h: the driver for RabbitMQ, over AMQP 0-9-1. */
#pragma once
#include "broker/driver.h"

/* A reply address that only the channel which consumes from it may use. */
#define DIRECT_REPLY_TO "amq.rabbitmq.reply-to"

extern const BrokerDriver rabbitmq_driver;
