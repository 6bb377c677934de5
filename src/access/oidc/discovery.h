/* access/oidc/discovery.h: what a provider publishes: its endpoints and its keys. */
#pragma once
#include "access/oidc/keys.h"
#include "base/lists.h"
#include "net/http_client.h"

/* Each URL is as private as the issuer's. The last three are NULL when the provider has none. */
typedef struct {
    const char *keys_url;
    const char *token_url;
    const char *authorization_url;
    const char *device_url;
    const char *revocation_url;
    const char *usual_scope; /* What to ask for when the config does not say. */
} Discovery;

/* Pure. */
MUST_USE bool discovery_parse(Arena *arena, const char *issuer, Bytes json, Discovery *out,
                              Error *err);
/* The value of a request's `scope`. `chosen` is the config's. */
const char *discovery_scope(Arena *arena, const Discovery *discovery, TextList chosen);
/* The origins that a browser must call, between spaces. `discovery` may be NULL. */
const char *discovery_origins(Arena *arena, const char *issuer, const Discovery *discovery);

typedef struct {
    const char *issuer;
    const char *ca_file;   /* Or NULL. */
    atomic_bool *stopping; /* Or NULL. */
} ProviderLink;

/* These wait for the network, and fail as net/login_request.h says. */
/* A GET, or with `form` a POST. True for an answer of any status. */
MUST_USE bool provider_send(const ProviderLink *link, const char *url, const GString *form,
                            Arena *arena, HttpAnswer *out, Error *err);
MUST_USE bool discovery_fetch(const ProviderLink *link, Arena *arena, Discovery *out, Error *err);
MUST_USE bool discovery_fetch_keys(const ProviderLink *link, const Discovery *discovery, Keys **out,
                                   Error *err);
