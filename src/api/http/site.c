/* api/http/site.c: the Host and Origin checks. */
#include "api/http/site.h"

#include "base/bytes.h"

#include <arpa/inet.h>
#include <string.h>

/* "host:port" of a URL, or "" when it has none. */
static char *authority_of(const char *url)
{
    const char *scheme_end = url ? strstr(url, "://") : NULL;
    const char *start = scheme_end ? scheme_end + strlen("://") : "";
    return g_ascii_strdown(start, (gssize)strcspn(start, "/"));
}

/* Without its port or brackets, in lower case. */
static char *name_of(const char *authority)
{
    bool is_bracketed = authority[0] == '[';
    authority += is_bracketed;
    return g_ascii_strdown(authority, (gssize)strcspn(authority, is_bracketed ? "]" : ":"));
}

static bool is_named(const char *name, const char *pattern)
{
    g_autofree char *wanted = name_of(pattern);
    return wanted[0] != '\0' && bytes_match(bytes_of_string(name), wanted);
}

static bool is_ours(const Config *config, const char *name)
{
    struct in6_addr address;
    g_autofree char *public = authority_of(config->public_url);
    bool found = inet_pton(AF_INET, name, &address) == 1 ||
                 inet_pton(AF_INET6, name, &address) == 1 || is_named(name, "localhost") ||
                 is_named(name, config->http) || is_named(name, public);
    for (size_t i = 0; i < config->http_hosts.count; i++)
        found |= is_named(name, config->http_hosts.items[i]);
    return found;
}

bool site_check_host(const Config *config, bool is_loopback, const char *host, Error *err)
{
    /* A server on a network has names that it cannot know. A page of another origin has no token.
     */
    if (!host || (!is_loopback && !config_is_anonymous(config) && config->http_hosts.count == 0))
        return true;
    g_autofree char *name = name_of(host);
    return is_ours(config, name) ||
           error_set(err, ERROR_FORBIDDEN,
                     "\"%.100s\" is not a name of this server: add it to http_hosts in the config",
                     name);
}

bool site_check_origin(const Config *config, const char *host, const char *origin, Error *err)
{
    if (!origin)
        return true;
    /* The scheme may differ, behind a proxy that ends TLS. */
    g_autofree char *caller = authority_of(origin);
    g_autofree char *public = authority_of(config->public_url);
    bool is_same = (host && g_ascii_strcasecmp(caller, host) == 0) || strcmp(caller, public) == 0;
    return (caller[0] != '\0' && is_same) ||
           error_set(err, ERROR_FORBIDDEN,
                     "a page from %.100s may not call dlo. If that is dlo's own address behind a "
                     "proxy, set it as public_url in the config",
                     origin);
}
