/* broker/kafka/look.h: a look at a topic, in no consumer group. */
#pragma once
#include "broker/look.h"

MUST_USE bool kafka_look(Look *look, Error *err);
