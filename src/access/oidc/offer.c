/* access/oidc/offer.c: writing and reading an offer. It holds nothing secret. */
#include "access/oidc/offer.h"

#include "net/url.h"

/* A variable may have put bytes into a setting that are not UTF-8. */
static json_t *text_value(Arena *arena, const char *text)
{
    return json_string(bytes_to_text(arena, bytes_of_string(text)));
}

static json_t *offer_object(Arena *arena, const OidcConfig *oidc)
{
    json_t *scopes = json_array();
    for (size_t i = 0; i < oidc->scopes.count; i++)
        json_array_append_new(scopes, text_value(arena, oidc->scopes.items[i]));
    return json_pack("{ss so ss so}", "issuer", oidc->issuer, "clientId",
                     text_value(arena, oidc->client_id), "bearer",
                     oidc->audience ? "access_token" : "id_token", "scopes", scopes);
}

const char *offer_format(Arena *arena, const OidcConfig *oidc)
{
    json_auto_t *offer = offer_object(arena, oidc);
    return document_format(arena, offer);
}

const char *offer_format_for_console(Arena *arena, const OidcConfig *oidc,
                                     const Discovery *discovery)
{
    json_auto_t *offer = offer_object(arena, oidc);
    if (discovery)
        json_object_set_new(
            offer, "provider",
            json_pack("{so ss ss* ss*}", "scope",
                      text_value(arena, discovery_scope(arena, discovery, oidc->scopes)),
                      "tokenUrl", discovery->token_url, "authorizationUrl",
                      discovery->authorization_url, "revocationUrl", discovery->revocation_url));
    return document_format(arena, offer);
}

bool offer_parse(Arena *arena, Bytes json, Offer *out, Error *err)
{
    json_auto_t *document = document_parse(json);
    const char *issuer = document_text(document, "issuer");
    const char *client_id = document_text(document, "clientId");
    const char *bearer = document_text(document, "bearer");
    if (!issuer || !url_private_origin(arena, issuer) || !client_id ||
        (g_strcmp0(bearer, "id_token") != 0 && g_strcmp0(bearer, "access_token") != 0))
        return error_set(err, ERROR_CORRUPT,
                         "the server's settings for single sign-on cannot be read");
    *out = (Offer){.issuer = arena_strdup(arena, issuer),
                   .client_id = arena_strdup(arena, client_id),
                   .bearer = arena_strdup(arena, bearer)};
    const json_t *scopes = json_object_get(document, "scopes");
    for (size_t i = 0; i < json_array_size(scopes); i++) {
        const char *scope = json_string_value(json_array_get(scopes, i));
        if (scope)
            ARENA_APPEND(arena, out->scopes.items, out->scopes.count, arena_strdup(arena, scope));
    }
    return true;
}
