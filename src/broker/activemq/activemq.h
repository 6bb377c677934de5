/* broker/activemq/activemq.h: the driver for ActiveMQ Classic and Artemis, over OpenWire. */
#pragma once
#include "broker/driver.h"

extern const BrokerDriver activemq_driver;
