/* broker/activemq/look.h: a look at a queue, by browsing. */
#pragma once
#include "broker/look.h"

MUST_USE bool amq_look(Look *look, Error *err);
