/* net/url.c: URLs with several hosts, which GUri refuses. */
#include "net/url.h"

#include <string.h>

/* g_uri_peek_scheme does the same, but keeps each answer for good. */
char *scheme_of(const char *url)
{
    g_autofree char *scheme = g_uri_parse_scheme(url);
    return scheme ? g_ascii_strdown(scheme, -1) : NULL;
}

bool url_has_scheme(const char *url, const char *scheme)
{
    g_autofree char *own = scheme_of(url);
    return g_strcmp0(own, scheme) == 0;
}

static bool decode(Arena *arena, const char *text, const char **out, Error *err)
{
    g_autofree char *decoded = g_uri_unescape_string(text, NULL);
    if (!decoded)
        return error_set(err, ERROR_INVALID,
                         "the url has a bad percent escape; write a %% itself as %%25");
    *out = arena_strdup(arena, decoded);
    return true;
}

/* Ends the text at `at`, and gives what followed; NULL for NULL. */
static char *cut(char *at)
{
    if (!at)
        return NULL;
    *at = '\0';
    return at + 1;
}

static bool is_host(const char *host, bool bracketed)
{
    for (const char *c = host; *c; c++)
        if (!g_ascii_isalnum(*c) && !strchr(bracketed ? ":.%-_" : ".-_", *c))
            return false;
    return *host != '\0';
}

static bool parse_endpoint(Arena *arena, char *text, uint16_t default_port, Endpoint *out,
                           Error *err)
{
    bool bracketed = *text == '[';
    char *after_host = bracketed ? cut(strchr(++text, ']')) : text;
    if (!after_host || (bracketed && *after_host != ':' && *after_host != '\0'))
        return error_set(err, ERROR_INVALID, "write an IPv6 address in the url as [::1]:port");
    const char *port_text = cut(strchr(after_host, ':'));
    guint64 port = default_port;
    if (port_text && !g_ascii_string_to_unsigned(port_text, 10, 1, UINT16_MAX, &port, NULL))
        return error_set(err, ERROR_INVALID, "a port in the url is not a number from 1 to 65535%s",
                         strchr(port_text, ':') ? "; an IPv6 address needs brackets" : "");
    if (!decode(arena, text, &out->host, err))
        return false;
    if (!is_host(out->host, bracketed))
        return error_set(err, ERROR_INVALID, "a host in the url is missing or is not a host name");
    out->port = (uint16_t)port;
    out->text = arena_printf(arena, bracketed ? "[%s]:%d" : "%s:%d", out->host, out->port);
    return true;
}

static bool parse_endpoints(Arena *arena, char *text, uint16_t default_port, BrokerUrl *url,
                            Error *err)
{
    while (text) {
        char *rest = cut(strchr(text, ','));
        Endpoint endpoint;
        if (!parse_endpoint(arena, g_strstrip(text), default_port, &endpoint, err))
            return false;
        ARENA_APPEND(arena, url->endpoints, url->endpoint_count, endpoint);
        text = rest;
    }
    return true;
}

static bool parse_query(Arena *arena, char *text, OptionList *query, Error *err)
{
    while (text && *text) {
        char *rest = cut(strchr(text, '&'));
        const char *value = cut(strchr(text, '='));
        Option option;
        if (!decode(arena, text, &option.name, err) ||
            !decode(arena, value ? value : "", &option.value, err))
            return false;
        ARENA_APPEND(arena, query->items, query->count, option);
        text = rest;
    }
    return true;
}

static const char *show(Arena *arena, const BrokerUrl *url)
{
    g_autoptr(GString) shown = g_string_new(url->scheme);
    g_string_append(shown, "://");
    if (url->user)
        g_string_append_c(g_string_append_uri_escaped(shown, url->user, NULL, false), '@');
    for (size_t i = 0; i < url->endpoint_count; i++)
        g_string_append_printf(shown, "%s%s", i > 0 ? "," : "", url->endpoints[i].text);
    if (url->path)
        g_string_append_uri_escaped(g_string_append_c(shown, '/'), url->path, NULL, false);
    return arena_strdup(arena, shown->str);
}

bool broker_url_parse(Arena *arena, const char *text, uint16_t default_port, BrokerUrl *out,
                      Error *err)
{
    char *copy = g_strstrip(arena_strdup(arena, text));
    g_autofree char *scheme = scheme_of(copy);
    if (!scheme || !g_str_has_prefix(copy + strlen(scheme), "://"))
        return error_set(err, ERROR_INVALID, "the url must begin with a scheme and ://");
    BrokerUrl url = {.scheme = arena_strdup(arena, scheme)};
    char *authority = copy + strlen(url.scheme) + strlen("://");
    if (strchr(authority + strcspn(authority, "/?"), '@'))
        return error_set(err, ERROR_INVALID,
                         "the url has an @ after a / or a ?; in a password write / as %%2F and ? "
                         "as %%3F, and elsewhere write @ as %%40");

    char *query = cut(strchr(authority, '?'));
    const char *path = cut(strchr(authority, '/'));
    char *hosts = cut(strrchr(authority, '@'));
    const char *password = hosts ? cut(strchr(authority, ':')) : NULL;
    if ((hosts && !decode(arena, authority, &url.user, err)) ||
        (password && !decode(arena, password, &url.password, err)) ||
        !parse_endpoints(arena, hosts ? hosts : authority, default_port, &url, err) ||
        (path && !decode(arena, path, &url.path, err)) ||
        !parse_query(arena, query, &url.query, err))
        return false;
    url.shown = show(arena, &url);
    *out = url;
    return true;
}

const char *url_private_origin(Arena *arena, const char *url)
{
    /* Narrow enough that libcurl and a browser find the same host in it. */
    g_autoptr(GRegex) form =
        g_regex_new("\\A(https://(?:[a-zA-Z0-9._-]++|\\[[0-9a-fA-F:]++\\])(?::[0-9]{1,5})?"
                    "|http://(?:localhost|127(?:\\.(?:25[0-5]|2[0-4][0-9]|1[0-9][0-9]|[1-9]?[0-9]))"
                    "{3}|\\[::1\\])(?::[0-9]{1,5})?)"
                    "(?:/[a-zA-Z0-9._~%!$&'()*+,;=:@/?-]*+)?\\z",
                    G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(form, url, 0, &match))
        return NULL;
    g_autofree char *origin = g_match_info_fetch(match, 1);
    return arena_strdup(arena, origin);
}
