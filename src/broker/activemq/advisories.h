/* broker/activemq/advisories.h: what Classic tells of a queue or a topic. A new subscriber to an
 * advisory topic is sent one message for each destination or consumer that there is. */
#pragma once
#include "broker/activemq/link.h"
#include "broker/activemq/subscribers.h"
#include "broker/driver.h"

/* Leaves as it was whatever the broker does not tell: advisories may be off, or forbidden. */
MUST_USE bool advisories_inspect(AmqLink *link, Destination destination, QueueFacts *facts,
                                 Error *err);
/* Of a topic: its subscriptions, offline ones too, and the queues of a virtual topic. */
MUST_USE bool advisories_subscribers(AmqLink *link, Destination topic, Arena *arena,
                                     Subscribers *out, Error *err);
