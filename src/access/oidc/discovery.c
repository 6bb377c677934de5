/* access/oidc/discovery.c: OpenID Connect Discovery 1.0. */
#include "access/oidc/discovery.h"

#include "net/login_request.h"
#include "net/url.h"

#include <string.h>

enum {
    URL_BYTES_MAX = 2000
};

/* A provider elsewhere must not point dlo at this machine's plain ports. */
static bool read_url(Arena *arena, const json_t *document, const char *name, const char **out,
                     Error *err)
{
    const char *url = document_text(document, name);
    if (!url)
        return true;
    bool needs_tls = g_str_has_prefix(document_text(document, "issuer"), "https:");
    if (strlen(url) > URL_BYTES_MAX || !url_private_origin(arena, url) ||
        (needs_tls && !g_str_has_prefix(url, "https:")))
        return error_set(err, ERROR_CONFLICT, "its %s is not a plain https URL", name);
    *out = arena_strdup(arena, url);
    return true;
}

/* Some providers refuse a scope that they do not have. */
static const char *usual_scope(Arena *arena, const json_t *supported)
{
    static const char *const wanted[] = {"profile", "email", "groups", "offline_access"};
    const char *scope = "openid";
    for (size_t i = 0; i < G_N_ELEMENTS(wanted); i++)
        if (supported ? document_lists(supported, wanted[i]) : !g_str_equal(wanted[i], "groups"))
            scope = arena_printf(arena, "%s %s", scope, wanted[i]);
    return scope;
}

bool discovery_parse(Arena *arena, const char *issuer, Bytes json, Discovery *out, Error *err)
{
    json_auto_t *document = document_parse(json);
    const char *named = document_text(document, "issuer");
    if (!named)
        return error_set(err, ERROR_CONFLICT, "the answer is not a JSON object with an `issuer`");
    if (!g_str_equal(named, issuer))
        return error_set(err, ERROR_CONFLICT,
                         "it calls itself \"%s\", and `issuer` must be the same",
                         document_quote(arena, named));
    Discovery found = {.usual_scope =
                           usual_scope(arena, json_object_get(document, "scopes_supported"))};
    if (!read_url(arena, document, "jwks_uri", &found.keys_url, err) ||
        !read_url(arena, document, "token_endpoint", &found.token_url, err) ||
        !read_url(arena, document, "authorization_endpoint", &found.authorization_url, err) ||
        !read_url(arena, document, "device_authorization_endpoint", &found.device_url, err) ||
        !read_url(arena, document, "revocation_endpoint", &found.revocation_url, err))
        return false;
    if (!found.keys_url || !found.token_url)
        return error_set(err, ERROR_CONFLICT, "it names no %s",
                         found.keys_url ? "token_endpoint" : "jwks_uri");
    *out = found;
    return true;
}

const char *discovery_scope(Arena *arena, const Discovery *discovery, TextList chosen)
{
    const char *scope = chosen.count > 0 ? "openid" : discovery->usual_scope;
    for (size_t i = 0; i < chosen.count; i++)
        if (!g_str_equal(chosen.items[i], "openid"))
            scope = arena_printf(arena, "%s %s", scope, chosen.items[i]);
    return scope;
}

const char *discovery_origins(Arena *arena, const char *issuer, const Discovery *discovery)
{
    const char *origin = url_private_origin(arena, discovery ? discovery->token_url : issuer);
    if (!discovery || !discovery->revocation_url)
        return origin;
    const char *other = url_private_origin(arena, discovery->revocation_url);
    return g_str_equal(origin, other) ? origin : arena_printf(arena, "%s %s", origin, other);
}

bool provider_send(const ProviderLink *link, const char *url, const GString *form, Arena *arena,
                   HttpAnswer *out, Error *err)
{
    HttpRequest request = {
        .method = form ? "POST" : "GET",
        .url = url,
        .headers = (const char *[]){"Accept: application/json", NULL},
        /* form_append puts an ampersand before the first field too. */
        .body = form ? bytes_slice(bytes_of(form->str, form->len), 1, form->len) : BYTES(""),
        .stopping = link->stopping,
        .no_proxy = !g_str_has_prefix(url, "https:"),
        .authorities = link->ca_file,
    };
    return login_request_send(request, arena, out, err);
}

static bool get(const ProviderLink *link, const char *url, Arena *arena, Bytes *out, Error *err)
{
    HttpAnswer answer;
    if (!provider_send(link, url, NULL, arena, &answer, err))
        return false;
    *out = answer.body;
    return answer.status == 200 || login_request_refused("it", answer.status, NULL, err);
}

bool discovery_fetch(const ProviderLink *link, Arena *arena, Discovery *out, Error *err)
{
    g_autoptr(Arena) scratch = arena_new();
    const char *url = arena_printf(scratch, "%s%s.well-known/openid-configuration", link->issuer,
                                   g_str_has_suffix(link->issuer, "/") ? "" : "/");
    Bytes json;
    return (get(link, url, scratch, &json, err) &&
            discovery_parse(arena, link->issuer, json, out, err)) ||
           error_wrap(err, "reading %.200s", url);
}

bool discovery_fetch_keys(const ProviderLink *link, const Discovery *discovery, Keys **out,
                          Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    Bytes json;
    return (get(link, discovery->keys_url, arena, &json, err) && keys_parse(json, out, err)) ||
           error_wrap(err, "reading %.200s", discovery->keys_url);
}
