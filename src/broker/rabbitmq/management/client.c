/* broker/rabbitmq/management/client.c: the URL, the login, what each status means, and paging. */
#include "broker/rabbitmq/management/client.h"

#include "base/clock.h"
#include "net/http_client.h"

#include <string.h>

/* A plan and a stopping server both wait for an answer. */
#define TIMEOUT_MAX_US (10 * SECOND_US)

enum {
    PAGE_ITEMS = 500, /* The most that RabbitMQ allows. */
    PAGES_MAX = 200,
    ANSWER_BYTES_MAX = 64 << 20,
    LISTINGS_MAX = 3,
};

struct Management {
    Arena *arena;
    HttpClient *http;
    BrokerUrl url;
    const char *api_path;
    const char *vhost; /* Escaped. */
    const char *authorization;
    const char *drains_user;
    TlsFiles tls_files;
    int64_t timeout_us;
    size_t endpoint; /* The one that answered last. */
};

static const char *escape(Arena *arena, const char *text, const char *allowed)
{
    g_autofree char *escaped = g_uri_escape_string(text, allowed, false);
    return arena_strdup(arena, escaped);
}

/* What management.path_prefix sets, and then /api, which the URL may have already. */
static const char *api_path_of(Arena *arena, const BrokerUrl *url)
{
    g_autoptr(GString) path = g_string_new("/");
    g_string_append(path, escape(arena, url->path ? url->path : "", "/"));
    if (!g_str_has_suffix(path->str, "/"))
        g_string_append_c(path, '/');
    return arena_printf(arena, "%s%s", path->str,
                        g_str_has_suffix(path->str, "/api/") ? "" : "api/");
}

/* A URL without an account uses the broker's. */
static const char *authorization_of(Arena *arena, const BrokerUrl *url,
                                    const RabbitSettings *settings)
{
    const char *password = url->user ? url->password : settings->password;
    const char *login = arena_printf(arena, "%s:%s", url->user ? url->user : settings->user,
                                     password ? password : "");
    g_autofree char *encoded = g_base64_encode((const guchar *)login, strlen(login));
    return arena_printf(arena, "Authorization: Basic %s", encoded);
}

bool management_new(const BrokerConfig *broker, const RabbitSettings *settings, Management **out,
                    Error *err)
{
    Arena *arena = arena_new();
    g_autoptr(Management) self = ARENA_NEW(arena, Management, 1);
    *self = (Management){.arena = arena,
                         .vhost = escape(arena, settings->vhost, NULL),
                         .drains_user = settings->user,
                         .tls_files = settings->tls_files,
                         .timeout_us = MIN(settings->timeout_us, TIMEOUT_MAX_US)};
    bool is_https = url_has_scheme(broker->management, "https");
    if (!broker_url_parse(arena, broker->management, is_https ? 443 : 80, &self->url, err) ||
        !tls_read_options(self->url.query, &self->tls_files, err))
        return error_wrap(err, "management");
    self->api_path = api_path_of(arena, &self->url);
    self->authorization = authorization_of(arena, &self->url, settings);
    self->http = http_client_new();
    *out = g_steal_pointer(&self);
    return true;
}

void management_free(Management *management)
{
    if (!management)
        return;
    http_client_free(management->http);
    arena_free(management->arena);
}

/* Any node of a cluster gives the same answer. */
static bool ask_any_node(Management *self, const char *path, Arena *arena, HttpAnswer *out,
                         Error *err)
{
    HttpRequest request = {.method = "GET",
                           .headers = (const char *[]){self->authorization, NULL},
                           .timeout_us = self->timeout_us,
                           .answer_bytes_max = ANSWER_BYTES_MAX,
                           .authorities = self->tls_files.ca_file,
                           .certificate_file = self->tls_files.certificate_file,
                           .key_file = self->tls_files.key_file,
                           .key_password = self->tls_files.key_password};
    for (size_t tried = 0; tried < self->url.endpoint_count; tried++) {
        request.url = arena_printf(arena, "%s://%s%s%s", self->url.scheme,
                                   self->url.endpoints[self->endpoint].text, self->api_path, path);
        if (http_client_send(self->http, &request, arena, out, err))
            return true;
        self->endpoint = (self->endpoint + 1) % self->url.endpoint_count;
    }
    err->code = ERROR_UNAVAILABLE;
    return false;
}

/* The answer is never quoted: a proxy's may repeat the request. */
static bool read_answer(const HttpAnswer *answer, JsonValue *out, Error *err)
{
    switch (answer->status) {
    case 200:
        return json_scan(answer->body, out) ||
               error_set(err, ERROR_CORRUPT, "its answer is not JSON");
    case 401:
    case 403:
        return error_set(err, ERROR_FORBIDDEN,
                         "it refused the account, which needs the right password, the tag "
                         "monitoring and permissions in the vhost");
    case 404:
        return error_set(err, ERROR_NOT_FOUND, "it has no such vhost, or the url's path is wrong");
    default:
        return error_set(err, answer->status == 400 ? ERROR_INVALID : ERROR_UNAVAILABLE,
                         "it answered with HTTP status %ld%s", answer->status,
                         answer->status < 500 ? ", as when the url's port or path is wrong" : "");
    }
}

static bool blame(const Management *self, Error *err)
{
    return error_wrap(err, "the management API at %s", self->url.shown);
}

static bool get(Management *self, const char *path, Arena *arena, JsonValue *out, Error *err)
{
    HttpAnswer answer;
    return (ask_any_node(self, path, arena, &answer, err) && read_answer(&answer, out, err)) ||
           blame(self, err);
}

static bool add_items(const Management *self, JsonValue array, Arena *arena, JsonList *list,
                      Error *err)
{
    return answer_add_items(arena, array, list) ||
           error_set(err, ERROR_CORRUPT, "its answer is not a list") || blame(self, err);
}

/* When items go between two pages, the later ones move up: one is missed, or the last page is out
 * of range. `*has_moved` tells of that. */
static bool read_pages(Management *self, const char *path, Arena *arena, JsonList *list,
                       bool *has_moved, Error *err)
{
    int64_t total = 0;
    for (int64_t page = 1, pages = 1; page <= pages; page++) {
        JsonValue answer;
        if (!get(self, arena_printf(arena, "%s&page=%d", path, (int)page), arena, &answer, err)) {
            *has_moved = page > 1 && err->code == ERROR_INVALID;
            return *has_moved;
        }
        int64_t total_now = answer_number(answer_member(answer, "total_count"), 0);
        *has_moved |= total_now < total;
        total = total_now;
        pages = answer_number(answer_member(answer, "page_count"), 1);
        if (pages > PAGES_MAX)
            return error_set(err, ERROR_TOO_LARGE, "it lists more than %d queues or exchanges",
                             PAGES_MAX * PAGE_ITEMS) ||
                   blame(self, err);
        if (!add_items(self, answer_member(answer, "items"), arena, list, err))
            return false;
    }
    return true;
}

bool management_list_pages(Management *management, const char *kind, const char *columns,
                           Arena *arena, JsonList *out, Error *err)
{
    const char *path =
        arena_printf(arena, "%s/%s?columns=%s&disable_stats=true&sort=name&page_size=%d", kind,
                     management->vhost, columns, PAGE_ITEMS);
    /* Where queues never cease to come and go, the listings together miss the least. */
    JsonList list = {0};
    bool has_moved = true;
    for (int listings = 0; has_moved && listings < LISTINGS_MAX; listings++) {
        has_moved = false;
        if (!read_pages(management, path, arena, &list, &has_moved, err))
            return false;
    }
    *out = list;
    return true;
}

bool management_list(Management *management, const char *kind, const char *columns, Arena *arena,
                     JsonList *out, Error *err)
{
    const char *path = arena_printf(arena, "%s/%s?columns=%s", kind, management->vhost, columns);
    JsonValue answer;
    *out = (JsonList){0};
    return get(management, path, arena, &answer, err) &&
           add_items(management, answer, arena, out, err);
}

bool management_get_queue(Management *management, const char *queue, const char *columns,
                          Arena *arena, JsonValue *out, Error *err)
{
    const char *path = arena_printf(arena, "queues/%s/%s?columns=%s", management->vhost,
                                    escape(arena, queue, NULL), columns);
    return get(management, path, arena, out, err);
}

bool management_sees_consumers(Management *management, bool *own, bool *all, Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    JsonValue account;
    if (!get(management, "whoami", arena, &account, err))
        return false;
    /* Before RabbitMQ 3.9 the tags were one string. */
    JsonValue tags = answer_member(account, "tags");
    *all = bytes_contain(tags, BYTES("monitoring")) || bytes_contain(tags, BYTES("administrator"));
    *own = *all || answer_is_text(answer_member(account, "name"), management->drains_user);
    return true;
}
