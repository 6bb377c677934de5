/* broker/pulsar/admin.c: the URL, the login, redirects to a topic's broker, and statuses. */
#include "broker/pulsar/admin.h"

#include "base/clock.h"
#include "net/http_client.h"

#include <string.h>

/* A plan and a stopping server both wait for an answer. */
#define TIMEOUT_MAX_US (10 * SECOND_US)

enum {
    ANSWER_BYTES_MAX = 32 << 20,
    REDIRECTS_MAX = 5,
};

struct PulsarAdmin {
    Arena *arena;
    HttpClient *http;
    const PulsarSettings *settings;
    BrokerUrl url;
    const char *path;
    TlsFiles tls_files;
    size_t endpoint; /* The one that answered last. */
};

bool pulsar_admin_new(const char *url, const PulsarSettings *settings, PulsarAdmin **out,
                      Error *err)
{
    Arena *arena = arena_new();
    g_autoptr(PulsarAdmin) self = ARENA_NEW(arena, PulsarAdmin, 1);
    *self = (PulsarAdmin){.arena = arena, .settings = settings, .tls_files = settings->tls_files};
    bool is_https = url_has_scheme(url, "https");
    if (!broker_url_parse(arena, url, is_https ? 443 : 80, &self->url, err) ||
        !tls_read_options(self->url.query, &self->tls_files, err))
        return error_wrap(err, "management");
    if (self->url.user)
        return error_set(err, ERROR_INVALID,
                         "management: its url has no user; it logs in as the broker's does");
    g_autofree char *prefix = g_uri_escape_string(self->url.path ? self->url.path : "", "/", false);
    self->path = arena_printf(arena, "/%s%sadmin/v2/", prefix,
                              *prefix && !g_str_has_suffix(prefix, "/") ? "/" : "");
    self->http = http_client_new();
    *out = g_steal_pointer(&self);
    return true;
}

void pulsar_admin_free(PulsarAdmin *admin)
{
    if (!admin)
        return;
    http_client_free(admin->http);
    arena_free(admin->arena);
}

/* Any broker sends a request on to the one that serves the topic. With TLS the token never follows
 * to a URL without. */
static bool follow(PulsarAdmin *self, HttpRequest request, Arena *arena, HttpAnswer *out,
                   Error *err)
{
    for (int redirects = 0; http_client_send(self->http, &request, arena, out, err); redirects++) {
        if (out->status != 307 || !out->location || redirects == REDIRECTS_MAX ||
            !url_has_scheme(out->location, self->url.scheme))
            return true;
        request.url = out->location;
    }
    return false;
}

static bool ask_any_broker(PulsarAdmin *self, const char *path, Arena *arena, HttpAnswer *out,
                           Error *err)
{
    const char *token = NULL;
    if (!pulsar_settings_token(arena, self->settings, &token, err))
        return false;
    const char *login = token ? arena_printf(arena, "Authorization: Bearer %s", token) : NULL;
    HttpRequest request = {.method = "GET",
                           .headers = (const char *[]){login, NULL},
                           .timeout_us = MIN(self->settings->timeout_us, TIMEOUT_MAX_US),
                           .answer_bytes_max = ANSWER_BYTES_MAX,
                           .authorities = self->tls_files.ca_file,
                           .certificate_file = self->tls_files.certificate_file,
                           .key_file = self->tls_files.key_file,
                           .key_password = self->tls_files.key_password};
    for (size_t tried = 0; tried < self->url.endpoint_count; tried++) {
        request.url = arena_printf(arena, "%s://%s%s%s", self->url.scheme,
                                   self->url.endpoints[self->endpoint].text, self->path, path);
        if (follow(self, request, arena, out, err))
            return true;
        self->endpoint = (self->endpoint + 1) % self->url.endpoint_count;
    }
    err->code = ERROR_UNAVAILABLE;
    return false;
}

/* The answer is never quoted: a proxy's may repeat the request. */
static bool read_answer(const HttpAnswer *answer, JsonValue *out, Error *err)
{
    *out = BYTES("");
    switch (answer->status) {
    case 200:
    case 204:
        return answer->body.len == 0 || json_scan(answer->body, out) ||
               error_set(err, ERROR_INVALID, "its answer is not JSON");
    case 401:
    case 403:
        return error_set(err, ERROR_FORBIDDEN, "it refused dlo's role");
    case 404:
        return error_set(err, ERROR_NOT_FOUND,
                         "it has no such namespace or topic, or the url's path is wrong");
    default:
        return error_set(
            err, answer->status < 500 && answer->status != 429 ? ERROR_INVALID : ERROR_UNAVAILABLE,
            "it answered with HTTP status %ld", answer->status);
    }
}

static bool get(PulsarAdmin *admin, const char *kind, const char *name, const char *what,
                Arena *arena, JsonValue *out, Error *err)
{
    g_autofree char *escaped = g_uri_escape_string(name, "/", false);
    HttpAnswer answer;
    return (ask_any_broker(admin, arena_printf(arena, "%s/%s/%s", kind, escaped, what), arena,
                           &answer, err) &&
            read_answer(&answer, out, err)) ||
           error_wrap(err, "the admin API at %s", admin->url.shown);
}

bool pulsar_admin_get(PulsarAdmin *admin, const char *topic, const char *what, Arena *arena,
                      JsonValue *out, Error *err)
{
    return get(admin, "persistent", strstr(topic, "://") + strlen("://"), what, arena, out, err);
}

bool pulsar_admin_get_namespace(PulsarAdmin *admin, const char *name, const char *what,
                                Arena *arena, JsonValue *out, Error *err)
{
    return get(admin, "namespaces", name, what, arena, out, err);
}
