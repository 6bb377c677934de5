/* broker/pulsar/drain/owner.h: whose a subscription is.
 *
 * Two stores on one subscription would each get a part of the messages. So a subscription that dlo
 * creates has its store's id as a property, which only the admin API shows. */
#pragma once
#include "broker/pulsar/admin.h"

#define PULSAR_OWNER_PROPERTY "dlo.store"

/* Empty when the topic, of which these are the statistics, does not have it. */
JsonValue pulsar_stats_subscription(JsonValue stats, const char *subscription);
/* Fails with ERROR_CONFLICT, and the remedies, when it is another store's. */
MUST_USE bool pulsar_check_owner(JsonValue stats, const char *subscription, const char *store,
                                 Error *err);
