/* broker/pulsar/pulsar.h: Apache Pulsar, over its binary protocol. */
#pragma once
#include "broker/driver.h"

extern const BrokerDriver pulsar_driver;
