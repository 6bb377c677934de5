/* access/oidc/provider.h: the provider's endpoints and keys, which one thread keeps fresh. While
 * the provider is down, the last that it gave stay in use. Safe from any thread; only
 * provider_stop waits. */
#pragma once
#include "access/oidc/discovery.h"
#include "config/live.h"

typedef struct Provider Provider;

/* It follows `oidc` across reloads, and is idle without it. */
Provider *provider_start(LiveConfig *live);
void provider_stop(Provider *provider);

/* What one fetch brought. It never changes. */
typedef struct {
    Arena *arena;
    const char *issuer;
    Discovery discovery;
    Keys *keys;
} ProviderView;

/* NULL until that issuer has answered once. */
ProviderView *provider_view(Provider *provider, const char *issuer);
void provider_view_release(ProviderView *view);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ProviderView, provider_view_release)

/* Gives the number of a fetch that will begin after this call. However many callers ask, fetches
 * are two seconds apart or more. */
uint64_t provider_ask_fetch(Provider *provider);
/* Whether that fetch or a later one has ended; and has succeeded. */
bool provider_has_tried(Provider *provider, uint64_t fetch);
bool provider_has_fetched(Provider *provider, uint64_t fetch);
