/* broker/pulsar/cluster.c: one link for each broker, and look-ups that follow redirects. */
#include "broker/pulsar/cluster.h"

#include "base/clock.h"

enum {
    REDIRECTS_MAX = 20,
    LINKS_MAX = 1000,
};

#define UNREACHABLE_US (2 * SECOND_US)

static bool add_link(PulsarCluster *cluster, const Endpoint *endpoint, const char *behind_proxy,
                     PulsarLink **out, Error *err)
{
    if (cluster->link_count == LINKS_MAX)
        return error_set(err, ERROR_UNAVAILABLE, "dlo connects to at most %d brokers", LINKS_MAX);
    if (!pulsar_link_open(&cluster->settings, endpoint, behind_proxy, cluster->listener, out, err))
        return false;
    ARENA_APPEND(cluster->arena, cluster->links, cluster->link_count, *out);
    return true;
}

bool pulsar_cluster_open(const BrokerConfig *broker, PulsarListener listener, PulsarCluster **out,
                         Error *err)
{
    Arena *arena = arena_new();
    g_autoptr(PulsarCluster) cluster = ARENA_NEW(arena, PulsarCluster, 1);
    *cluster = (PulsarCluster){.arena = arena, .listener = listener};
    if (!pulsar_settings_read(arena, broker, &cluster->settings, err))
        return false;
    g_autoptr(GString) failures = g_string_new(NULL);
    const BrokerUrl *url = &cluster->settings.url;
    for (size_t i = 0; i < url->endpoint_count; i++) {
        PulsarLink *link = NULL;
        if (add_link(cluster, &url->endpoints[i], NULL, &link, err)) {
            *out = g_steal_pointer(&cluster);
            return true;
        }
        g_string_append_printf(failures, "%s%s: %s", i > 0 ? "; " : "", url->endpoints[i].text,
                               err->message);
    }
    return error_set(err, ERROR_UNAVAILABLE, "cannot connect to Pulsar at %s", failures->str);
}

void pulsar_cluster_close(PulsarCluster *cluster)
{
    if (!cluster)
        return;
    for (size_t i = 0; i < cluster->link_count; i++)
        pulsar_link_close(cluster->links[i]);
    g_free(cluster->unreachable);
    arena_free(cluster->arena);
}

bool pulsar_cluster_is_sound(const PulsarCluster *cluster)
{
    for (size_t i = 0; i < cluster->link_count; i++)
        if (!cluster->links[i]->is_sound)
            return false;
    return true;
}

bool pulsar_cluster_is_alive(PulsarCluster *cluster)
{
    Error ignored;
    for (size_t i = 0; i < cluster->link_count; i++)
        if (!cluster->links[i]->is_sound || !pulsar_link_ping(cluster->links[i], &ignored))
            return false;
    return true;
}

bool pulsar_cluster_flush(PulsarCluster *cluster, Error *err)
{
    for (size_t i = 0; i < cluster->link_count; i++)
        if (!pulsar_link_flush(cluster->links[i], err))
            return false;
    return true;
}

static void wait_for_any(const PulsarCluster *cluster, int64_t deadline_us)
{
    g_autofree Socket **sockets = g_new(Socket *, cluster->link_count);
    for (size_t i = 0; i < cluster->link_count; i++)
        sockets[i] = cluster->links[i]->socket;
    socket_wait_for_any(sockets, cluster->link_count, deadline_us);
}

bool pulsar_cluster_read(PulsarCluster *cluster, int64_t deadline_us, bool *has_read, Error *err)
{
    for (*has_read = false;; wait_for_any(cluster, deadline_us)) {
        for (size_t i = 0; i < cluster->link_count; i++) {
            PulsarLink *link = cluster->links[cluster->turn++ % cluster->link_count];
            PulsarFrame frame;
            if (!pulsar_link_next(link, 0, &frame, err))
                return false;
            if (frame.command) {
                pulsar_link_pass_on(link, frame);
                *has_read = true;
                return true;
            }
        }
        if (clock_steady_us() >= deadline_us)
            return true;
    }
}

/* The broker that a look-up names. With TLS it is never reached without. */
static bool link_named(PulsarCluster *cluster, const PulsarLookupAnswer *answer, PulsarLink **out,
                       Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    bool tls = cluster->settings.tls;
    const char *text = tls ? answer->tls_url : answer->url;
    BrokerUrl url;
    if (!text || !broker_url_parse(arena, text, tls ? PULSAR_TLS_PORT : PULSAR_PORT, &url, err))
        return error_set(err, ERROR_UNAVAILABLE,
                         "the topic's broker advertises no %s:// address (see option listener)",
                         cluster->settings.url.scheme);
    const Endpoint *endpoint = answer->through_proxy ? &cluster->links[0]->endpoint : url.endpoints;
    const char *behind_proxy = answer->through_proxy ? url.endpoints->text : NULL;
    for (size_t i = 0; i < cluster->link_count; i++) {
        *out = cluster->links[i];
        if (g_str_equal((*out)->endpoint.text, endpoint->text) &&
            g_strcmp0((*out)->behind_proxy, behind_proxy) == 0)
            return true;
    }
    if (g_strcmp0(cluster->unreachable, url.endpoints->text) == 0 &&
        clock_steady_us() < cluster->unreachable_until_us) {
        *err = cluster->unreachable_why;
        return false;
    }
    if (add_link(cluster, endpoint, behind_proxy, out, err))
        return true;
    error_wrap(err, "cannot connect to the topic's broker at %s", url.endpoints->text);
    g_free(cluster->unreachable);
    cluster->unreachable = g_strdup(url.endpoints->text);
    cluster->unreachable_why = *err;
    cluster->unreachable_until_us = clock_steady_us() + UNREACHABLE_US;
    return false;
}

static void ask(const PulsarCluster *cluster, const char *topic, bool authoritative,
                PulsarSearch *search)
{
    PulsarLookup lookup = PULSAR_LOOKUP__INIT;
    lookup.topic = topic;
    lookup.authoritative = authoritative;
    lookup.listener = cluster->settings.listener;
    search->request_id = PULSAR_ASK(search->link, LOOKUP, &lookup);
}

void pulsar_search_begin(PulsarCluster *cluster, const char *topic, PulsarSearch *search)
{
    *search = (PulsarSearch){.link = cluster->links[0]};
    ask(cluster, topic, false, search);
}

bool pulsar_search_continue(PulsarCluster *cluster, const char *topic, const PulsarCommand *answer,
                            PulsarSearch *search, Error *err)
{
    if (!pulsar_answer_check(answer, PULSAR_COMMAND__TYPE__LOOKUP_ANSWER, err) ||
        !link_named(cluster, answer->lookup_answer, &search->link, err))
        return false;
    search->is_done = answer->lookup_answer->kind == PULSAR_LOOKUP_ANSWER__KIND__CONNECT;
    if (search->is_done)
        return true;
    if (++search->redirects > REDIRECTS_MAX)
        return error_set(err, ERROR_UNAVAILABLE, "Pulsar redirected a look-up more than %d times",
                         REDIRECTS_MAX);
    ask(cluster, topic, answer->lookup_answer->authoritative, search);
    return true;
}

bool pulsar_cluster_owner(PulsarCluster *cluster, const char *topic, PulsarLink **out, Error *err)
{
    PulsarSearch search;
    for (pulsar_search_begin(cluster, topic, &search); !search.is_done;) {
        const PulsarCommand *answer = NULL;
        if (!pulsar_link_await(search.link, search.request_id, &answer, err) ||
            !pulsar_search_continue(cluster, topic, answer, &search, err))
            return false;
    }
    *out = search.link;
    return true;
}
