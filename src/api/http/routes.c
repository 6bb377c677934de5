/* api/http/routes.c: the table of routes: the console's files, sign-on, probes and metrics. */
#include "api/http/routes.h"

#include "access/oidc/offer.h"
#include "access/oidc/provider.h"
#include "api/http/reply.h"
#include "api/port.h"
#include "embedded/console.h"

#include <string.h>

static const char *const content_types[][2] = {
    {".html", "text/html; charset=utf-8"},
    {".js", "text/javascript; charset=utf-8"},
    {".css", "text/css; charset=utf-8"},
    {".svg", "image/svg+xml"},
};

static bool find_file(const char *name, HttpReply *out)
{
    const EmbeddedFile *file = console_files;
    while (file->name && strcmp(file->name, name) != 0)
        file++;
    for (size_t i = 0; file->name && i < G_N_ELEMENTS(content_types); i++)
        if (g_str_has_suffix(name, content_types[i][0])) {
            *out = (HttpReply){.status = 200,
                               .content_type = content_types[i][1],
                               .body = {.len = file->size, .data = (uint8_t *)file->content}};
            return true;
        }
    return false;
}

/* The console gets its tokens from the provider itself. NULL without one. */
static const char *provider_origins(const Services *services, Arena *arena)
{
    g_autoptr(HeldConfig) held = live_config_hold(services->live);
    const OidcConfig *oidc = &held->config->oidc;
    if (!oidc->issuer)
        return NULL;
    g_autoptr(ProviderView) view = provider_view(auth_provider(services->auth), oidc->issuer);
    return discovery_origins(arena, oidc->issuer, view ? &view->discovery : NULL);
}

static HttpReply get_sign_on(const PortContext *context, Arena *arena,
                             const char *path G_GNUC_UNUSED)
{
    const Services *services = context->services;
    g_autoptr(HeldConfig) held = live_config_hold(services->live);
    const OidcConfig *oidc = &held->config->oidc;
    if (!oidc->issuer)
        return http_reply_text(404, "this server has no single sign-on\n");
    g_autoptr(ProviderView) view = provider_view(auth_provider(services->auth), oidc->issuer);
    const char *offer = offer_format_for_console(arena, oidc, view ? &view->discovery : NULL);
    return (HttpReply){
        .status = 200, .content_type = "application/json", .body = bytes_of_string(offer)};
}

static HttpReply console_get_page(const PortContext *context, Arena *arena,
                                  const char *path G_GNUC_UNUSED)
{
    HttpReply reply;
    if (find_file("index.html", &reply)) {
        reply.may_call = provider_origins(context->services, arena);
        return reply;
    }
    return http_reply_text(200, "dlo is running, but this build has no console.\n"
                                "To add it, install Node.js and npm, and run scripts/build.\n"
                                "The API and the command line work without it.\n");
}

static HttpReply console_get_asset(const PortContext *context G_GNUC_UNUSED,
                                   Arena *arena G_GNUC_UNUSED, const char *path)
{
    HttpReply reply;
    if (!find_file(path + strlen("/assets/"), &reply))
        return http_reply_text(404, "not found\n");
    /* An asset's name holds a hash of its content. */
    reply.caching = "public, max-age=31536000, immutable";
    return reply;
}

static HttpReply get_health(const PortContext *context G_GNUC_UNUSED, Arena *arena G_GNUC_UNUSED,
                            const char *path G_GNUC_UNUSED)
{
    return http_reply_text(200, "ok\n");
}

static HttpReply get_readiness(const PortContext *context, Arena *arena G_GNUC_UNUSED,
                               const char *path G_GNUC_UNUSED)
{
    if (readiness_is_ready(context->services->readiness))
        return http_reply_text(200, "ok\n");
    /* The reason may name hosts and roles, and this path needs no token. */
    return http_reply_text(503, "not ready: the store takes no writes, or dlo is stopping\n"
                                "dlo status and the log say why\n");
}

static HttpReply get_metrics(const PortContext *context, Arena *arena,
                             const char *path G_GNUC_UNUSED)
{
    const Services *services = context->services;
    return (HttpReply){.status = 200,
                       .content_type = "text/plain; version=0.0.4; charset=utf-8",
                       .body = metrics_page_render(services->metrics_page,
                                                   readiness_is_ready(services->readiness), arena)};
}

/* The first that matches wins. */
static const HttpRoute routes[] = {
    {"/healthz", get_health, true},          {"/readyz", get_readiness, true},
    {"/metrics", get_metrics, false},        {"/", console_get_page, false},
    {"/assets/*", console_get_asset, false}, {"/sign-on", get_sign_on, false},
};

const HttpRoute *http_route_find(const char *path)
{
    for (size_t i = 0; i < G_N_ELEMENTS(routes); i++)
        if (bytes_match(bytes_of_string(path), routes[i].pattern))
            return &routes[i];
    return NULL;
}
