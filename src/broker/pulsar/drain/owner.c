/* broker/pulsar/drain/owner.c: a subscription that someone else made has no owner. */
#include "broker/pulsar/drain/owner.h"

JsonValue pulsar_stats_subscription(JsonValue stats, const char *subscription)
{
    return answer_member(answer_member(stats, "subscriptions"), subscription);
}

bool pulsar_check_owner(JsonValue stats, const char *subscription, const char *store, Error *err)
{
    JsonValue properties =
        answer_member(pulsar_stats_subscription(stats, subscription), "subscriptionProperties");
    JsonValue owner = answer_member(properties, PULSAR_OWNER_PROPERTY);
    if (owner.len == 0 || answer_is_text(owner, store))
        return true;
    return error_set(err, ERROR_CONFLICT,
                     "its subscription %.80s is another store's. Give this installation its own, "
                     "with option subscription; or, if this store replaces the other, set the "
                     "subscription's property " PULSAR_OWNER_PROPERTY " to %s",
                     subscription, store);
}
