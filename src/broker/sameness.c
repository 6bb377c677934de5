/* broker/sameness.c: compares kinds, virtual hosts, hosts and ports. */
#include "broker/sameness.h"

#include "broker/driver.h"
#include "net/url.h"

static bool is_loopback(const char *host)
{
    return g_ascii_strcasecmp(host, "localhost") == 0 || g_str_equal(host, "127.0.0.1") ||
           g_str_equal(host, "::1");
}

/* A broker may listen on its plain port and on its TLS port. */
static uint16_t unusual_port(const BrokerDriver *driver, uint16_t port)
{
    return port == driver->ports[0] || port == driver->ports[1] ? 0 : port;
}

static bool is_same_endpoint(const BrokerDriver *driver, const Endpoint *one, const Endpoint *other)
{
    return unusual_port(driver, one->port) == unusual_port(driver, other->port) &&
           (g_ascii_strcasecmp(one->host, other->host) == 0 ||
            (is_loopback(one->host) && is_loopback(other->host)));
}

static const char *virtual_host(const BrokerUrl *url)
{
    return url->path && *url->path ? url->path : "/";
}

bool brokers_are_same(const BrokerConfig *one, const BrokerConfig *other)
{
    if (one == other)
        return true;
    g_autoptr(Arena) arena = arena_new();
    const BrokerDriver *driver = NULL;
    const BrokerDriver *other_driver = NULL;
    BrokerUrl a;
    BrokerUrl b;
    Error ignored;
    if (!broker_driver(one, &driver, &ignored) || !broker_driver(other, &other_driver, &ignored) ||
        driver != other_driver ||
        !broker_url_parse(arena, one->url, driver->ports[0], &a, &ignored) ||
        !broker_url_parse(arena, other->url, driver->ports[0], &b, &ignored) ||
        !g_str_equal(virtual_host(&a), virtual_host(&b)))
        return false;
    for (size_t i = 0; i < a.endpoint_count; i++)
        for (size_t j = 0; j < b.endpoint_count; j++)
            if (is_same_endpoint(driver, &a.endpoints[i], &b.endpoints[j]))
                return true;
    return false;
}
