/* broker/activemq/browse.h: whether a queue of Classic, which tells no depth, is empty. */
#pragma once
#include "broker/activemq/link.h"
#include "broker/driver.h"

/* FACT_UNKNOWN when dlo may not read the queue. */
MUST_USE bool browse_is_empty(AmqLink *link, Destination queue, Fact *out, Error *err);
