/* broker/pulsar/replay/prepare.h: a message as Pulsar should get it. */
#pragma once
#include "broker/driver.h"

void pulsar_prepare(Arena *arena, const BrokerConfig *broker, const Letter *letter,
                    Message *message, TextList *losses);
