/* broker/driver.c: the table of drivers. */
#include "broker/driver.h"

#include <string.h>

static const BrokerDriver *const drivers[] = {
    NULL,
};

bool broker_driver(const BrokerConfig *broker, const BrokerDriver **out, Error *err)
{
    const char *scheme = g_uri_peek_scheme(broker->url);
    g_autoptr(GString) known = g_string_new(NULL);
    for (const BrokerDriver *const *driver = drivers; *driver; driver++) {
        for (const char *const *name = (*driver)->schemes; *name; name++) {
            if (g_strcmp0(scheme, *name) == 0) {
                *out = *driver;
                return true;
            }
            g_string_append_printf(known, " %s://", *name);
        }
    }
    return error_set(err, ERROR_INVALID, "the url of broker %s must begin with one of%s",
                     broker->name, known->str);
}

void receiver_close(Receiver *receiver)
{
    if (receiver)
        receiver->driver->receiver_close(receiver);
}

void publisher_close(Publisher *publisher)
{
    if (publisher)
        publisher->driver->publisher_close(publisher);
}
