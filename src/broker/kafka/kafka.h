/* broker/kafka/kafka.h: the driver for Apache Kafka. */
#pragma once
#include "broker/driver.h"

extern const BrokerDriver kafka_driver;
