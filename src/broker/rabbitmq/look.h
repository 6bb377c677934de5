/* broker/rabbitmq/look.h: a look at a queue or a stream. */
#pragma once
#include "broker/look.h"

MUST_USE bool rabbit_look(Look *look, Error *err);
