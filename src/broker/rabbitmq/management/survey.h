/* broker/rabbitmq/management/survey.h: as broker/driver.h describes these two. */
#pragma once
#include "broker/driver.h"

bool rabbit_find_drains(const BrokerConfig *broker, TextList drained, Arena *arena, DrainList *out,
                        Error *err);
bool rabbit_survey(const BrokerConfig *broker, TextList drained, Arena *arena, Survey *out,
                   Error *err);
