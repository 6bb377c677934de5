/* access/oidc/offer.h: what a server tells anyone about where to sign on, as JSON. */
#pragma once
#include "access/oidc/discovery.h"
#include "config/access.h"

/* Of a gRPC call that ends as UNAUTHENTICATED. */
#define OFFER_TRAILER "dlo-sign-on"

typedef struct {
    const char *issuer;
    const char *client_id;
    const char *bearer; /* Which of the provider's tokens to send: "id_token" or "access_token". */
    TextList scopes;    /* As in the config. */
} Offer;

const char *offer_format(Arena *arena, const OidcConfig *oidc);
/* With the provider's endpoints too, unless `discovery` is NULL. */
const char *offer_format_for_console(Arena *arena, const OidcConfig *oidc,
                                     const Discovery *discovery);
MUST_USE bool offer_parse(Arena *arena, Bytes json, Offer *out, Error *err);
