/* api/http/routes.c: the table of routes, and the probes. */
#include "api/http/routes.h"

#include "api/http/console.h"
static HttpReply get_health(const PortContext *context G_GNUC_UNUSED, Arena *arena G_GNUC_UNUSED,
                            const char *path G_GNUC_UNUSED)
{
    return http_reply_text(200, "ok\n");
}

static HttpReply get_readiness(const PortContext *context, Arena *arena G_GNUC_UNUSED,
                               const char *path G_GNUC_UNUSED)
{
    if (readiness_is_ready(context->readiness))
        return http_reply_text(200, "ok\n");
    return http_reply_text(503, "not ready: the store takes no writes, or dlo is stopping\n");
}

static HttpReply get_metrics(const PortContext *context, Arena *arena,
                             const char *path G_GNUC_UNUSED)
{
    return (HttpReply){.status = 200,
                       .content_type = "text/plain; version=0.0.4; charset=utf-8",
                       .body = metrics_page_render(context->services->metrics_page, arena)};
}

/* The first that matches wins. */
static const HttpRoute routes[] = {
    {"/healthz", get_health, true},          {"/readyz", get_readiness, true},
    {"/metrics", get_metrics, false},        {"/", console_get_page, false},
    {"/assets/*", console_get_asset, false},
};

const HttpRoute *http_route_find(const char *path)
{
    for (size_t i = 0; i < G_N_ELEMENTS(routes); i++)
        if (bytes_match(bytes_of_string(path), routes[i].pattern))
            return &routes[i];
    return NULL;
}
