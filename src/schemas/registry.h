/* schemas/registry.h: a client of Confluent's schema registry API. No error quotes a password or an
 * answer. */
#pragma once
#include "letter/body/schema.h"
#include "net/http_client.h"

/* For one thread. */
typedef struct {
    const Registry *registry;
    HttpClient *http;
    int64_t timeout_us;    /* Of each request. */
    atomic_bool *stopping; /* May be NULL. */
} RegistryClient;

/* Its URL without a login, so that it may be shown. */
const char *registry_address(Arena *arena, const Registry *registry);

/* With all that it refers to. Fails with ERROR_NOT_FOUND when the registry lacks any of that, with
 * ERROR_INVALID for a schema that dlo cannot use, and with ERROR_UNAVAILABLE when the registry gave
 * no proper answer. */
MUST_USE bool registry_fetch(const RegistryClient *client, uint32_t id, Arena *arena,
                             BodySchema **out, Error *err);
/* True when a registry answers there, and accepts the login. */
MUST_USE bool registry_check(const RegistryClient *client, Error *err);
