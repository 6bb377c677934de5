/* access/oidc/provider.c: the thread that fetches, and when it does. */
#include "access/oidc/provider.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/thread.h"

#define FETCH_GAP_US (2 * SECOND_US)
#define RETRY_LONGEST_US (30 * SECOND_US)
/* A key that the provider has withdrawn works for this long at most. */
#define REFRESH_US (5 * MINUTE_US)
#define LOOK_AT_CONFIG_US SECOND_US

struct Provider {
    LiveConfig *live;
    pthread_t thread;
    atomic_bool stopping;

    pthread_mutex_t mutex;
    pthread_cond_t changed;
    ProviderView *view;
    /* Fetches are numbered from 1. Each of these is the latest. */
    uint64_t asked, begun, tried, fetched;

    /* The thread's own. */
    uint64_t generation; /* Of the config that it last fetched for. */
    int64_t earliest_us;
    int64_t due_us;
    unsigned failures;
};

static void clear_view(void *data)
{
    ProviderView *view = data;
    keys_free(view->keys);
    arena_free(view->arena);
}

void provider_view_release(ProviderView *view)
{
    if (view)
        g_atomic_rc_box_release_full(view, clear_view);
}

/* NULL when it fails. */
static ProviderView *fetch_view(Provider *provider, const OidcConfig *oidc, Error *err)
{
    g_autoptr(ProviderView) view = g_atomic_rc_box_new0(ProviderView);
    view->arena = arena_new();
    view->issuer = arena_strdup(view->arena, oidc->issuer);
    ProviderLink link = {oidc->issuer, oidc->ca_file, &provider->stopping};
    if (!discovery_fetch(&link, view->arena, &view->discovery, err) ||
        !discovery_fetch_keys(&link, &view->discovery, &view->keys, err))
        return NULL;
    return g_steal_pointer(&view);
}

/* Only what has changed is logged. */
static void log_outcome(const Provider *provider, const ProviderView *view, const Error *err)
{
    const ProviderView *last = provider->view;
    if (!view && provider->failures == 0 && !provider->stopping)
        log_warn("the sign-on provider cannot be read; known keys and static tokens still work",
                 LOG_TEXT("error", err->message));
    if (view && (!last || provider->failures > 0 || !g_str_equal(last->issuer, view->issuer) ||
                 keys_count(last->keys) != keys_count(view->keys)))
        log_info("read the sign-on provider's keys", LOG_TEXT("issuer", view->issuer),
                 LOG_NUMBER("keys", keys_count(view->keys)));
}

static void fetch(Provider *provider, const HeldConfig *held)
{
    Error err = {0};
    ProviderView *view = fetch_view(provider, &held->config->oidc, &err);
    log_outcome(provider, view, &err);
    int64_t now_us = clock_steady_us();
    provider->generation = held->generation;
    provider->failures = view ? 0 : provider->failures + 1;
    provider->earliest_us = now_us + FETCH_GAP_US;
    provider->due_us =
        now_us +
        (view ? REFRESH_US : backoff_us(provider->failures, FETCH_GAP_US, RETRY_LONGEST_US));
    LOCK(&provider->mutex);
    provider->tried = provider->begun;
    if (view) {
        provider_view_release(provider->view);
        provider->view = view;
        provider->fetched = provider->begun;
    }
}

/* True when a fetch has begun. Otherwise it has waited a while. */
static bool begin_or_wait(Provider *provider, const HeldConfig *held)
{
    int64_t now_us = clock_steady_us();
    LOCK(&provider->mutex);
    bool is_wanted = held->config->oidc.issuer &&
                     (provider->asked > provider->begun || now_us >= provider->due_us ||
                      provider->generation != held->generation);
    if (is_wanted && now_us >= provider->earliest_us) {
        provider->begun++;
        return true;
    }
    if (!provider->stopping)
        condition_wait_until(&provider->changed, &provider->mutex,
                             is_wanted ? provider->earliest_us : now_us + LOOK_AT_CONFIG_US);
    return false;
}

static void *run(void *argument)
{
    Provider *provider = argument;
    while (!provider->stopping) {
        g_autoptr(HeldConfig) held = live_config_hold(provider->live);
        if (begin_or_wait(provider, held))
            fetch(provider, held);
    }
    return NULL;
}

Provider *provider_start(LiveConfig *live)
{
    Provider *provider = g_new(Provider, 1);
    *provider = (Provider){
        .live = live, .mutex = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER};
    provider->thread = thread_start("sign-on", run, provider);
    return provider;
}

void provider_stop(Provider *provider)
{
    if (!provider)
        return;
    {
        LOCK(&provider->mutex);
        provider->stopping = true;
        pthread_cond_signal(&provider->changed);
    }
    pthread_join(provider->thread, NULL);
    provider_view_release(provider->view);
    g_free(provider);
}

ProviderView *provider_view(Provider *provider, const char *issuer)
{
    LOCK(&provider->mutex);
    if (!provider->view || !g_str_equal(provider->view->issuer, issuer))
        return NULL;
    return g_atomic_rc_box_acquire(provider->view);
}

uint64_t provider_ask_fetch(Provider *provider)
{
    LOCK(&provider->mutex);
    provider->asked = provider->begun + 1;
    pthread_cond_signal(&provider->changed);
    return provider->asked;
}

bool provider_has_tried(Provider *provider, uint64_t fetch)
{
    LOCK(&provider->mutex);
    return provider->tried >= fetch;
}

bool provider_has_fetched(Provider *provider, uint64_t fetch)
{
    LOCK(&provider->mutex);
    return provider->fetched >= fetch;
}
