/* access/oidc/person.c: the checks of a token's claims, a person's name, and their groups. */
#include "access/oidc/person.h"

#include "base/clock.h"

#include <string.h>

/* How far the provider's clock may be ahead. An expired token gets no such grace. */
#define CLOCK_SKEW_US MINUTE_US

enum {
    NAME_BYTES_MAX = 255
};

bool person_check_issuer(const OidcConfig *oidc, const json_t *claims, Error *err)
{
    return g_strcmp0(document_text(claims, "iss"), oidc->issuer) == 0 ||
           error_set(err, ERROR_UNAUTHENTICATED, "the token's issuer is not %s", oidc->issuer);
}

static bool check_audience(const OidcConfig *oidc, const json_t *claims, Error *err)
{
    const char *audience = oidc->audience ? oidc->audience : oidc->client_id;
    if (!document_lists(json_object_get(claims, "aud"), audience))
        return error_set(err, ERROR_UNAUTHENTICATED, "the token's audience is not \"%s\"",
                         audience);
    const json_t *party = json_object_get(claims, "azp");
    return oidc->audience || !party || document_lists(party, oidc->client_id) ||
           error_set(err, ERROR_UNAUTHENTICATED,
                     "the token was issued to another client than \"%s\"", oidc->client_id);
}

static bool check_times(const json_t *claims, int64_t now_us, Arena *arena, Error *err)
{
    static const char *const starts[] = {"nbf", "iat"};
    int64_t time_us = 0;
    if (!jwt_time(claims, "exp", &time_us))
        return error_set(err, ERROR_UNAUTHENTICATED, "the token has no time in `exp`");
    if (now_us >= time_us)
        return error_set(err, ERROR_UNAUTHENTICATED, "the token expired at %s",
                         time_format(arena, time_us));
    for (size_t i = 0; i < G_N_ELEMENTS(starts); i++) {
        if (!json_object_get(claims, starts[i]))
            continue;
        if (!jwt_time(claims, starts[i], &time_us))
            return error_set(err, ERROR_UNAUTHENTICATED, "the token has no time in `%s`",
                             starts[i]);
        if (time_us > now_us + CLOCK_SKEW_US)
            return error_set(err, ERROR_UNAUTHENTICATED,
                             "the token is not valid until %s; is dlo's clock right?",
                             time_format(arena, time_us));
    }
    return true;
}

/* By its whole name, which may be a URL, or else by the path that its dots spell. */
static const json_t *claim_at(const json_t *claims, const char *name)
{
    const json_t *claim = json_object_get(claims, name);
    if (claim)
        return claim;
    g_auto(GStrv) steps = g_strsplit(name, ".", -1);
    for (char **step = steps; *step; step++)
        claims = json_object_get(claims, *step);
    return claims;
}

/* NULL if it could hide or reorder the text around it. It is never cut or mended, since that could
 * make it another person's. */
static const char *plain_claim(const json_t *claims, const char *name)
{
    const char *text = json_string_value(claim_at(claims, name));
    if (!text || *text == '\0' || strlen(text) > NAME_BYTES_MAX)
        return NULL;
    for (const char *at = text; *at != '\0'; at = g_utf8_next_char(at))
        if (*at != ' ' &&
            (!g_unichar_isgraph(g_utf8_get_char(at)) || g_unichar_isspace(g_utf8_get_char(at))))
            return NULL;
    return text;
}

static const char *chosen_name(const OidcConfig *oidc, const json_t *claims)
{
    if (oidc->name_claim)
        return plain_claim(claims, oidc->name_claim);
    const char *name = plain_claim(claims, "preferred_username");
    const json_t *verified = json_object_get(claims, "email_verified");
    bool has_email = !json_is_false(verified) && !document_lists(verified, "false");
    return name || !has_email ? name : plain_claim(claims, "email");
}

static void add_teams(Arena *arena, TextList *teams, TextList more)
{
    for (size_t i = 0; i < more.count; i++) {
        bool is_new = true;
        for (size_t t = 0; t < teams->count; t++)
            is_new &= !g_str_equal(teams->items[t], more.items[i]);
        if (is_new)
            ARENA_APPEND(arena, teams->items, teams->count, more.items[i]);
    }
}

/* False when it is in none. */
static bool apply_groups(const Config *config, const json_t *listed, Arena *arena, Caller *out)
{
    Role role = 0;
    TextList teams = {0};
    bool has_all = false;
    for (size_t i = 0; i < config->oidc.groups.count; i++) {
        const GroupConfig *group = &config->oidc.groups.items[i];
        if (group->role < role || !document_lists(listed, group->name))
            continue;
        if (group->role > role) {
            role = group->role;
            teams = (TextList){0};
            has_all = false;
        }
        has_all |= group->teams.count == 0;
        add_teams(arena, &teams, group->teams);
    }
    out->role = role;
    out->scope = has_all ? NULL : scope_of_teams(arena, &config->teams, teams);
    return role != 0;
}

static bool refuse_groups(const OidcConfig *oidc, const char *name, const json_t *listed,
                          Arena *arena, Error *err)
{
    if (!listed)
        return error_set(err, ERROR_FORBIDDEN,
                         "%.100s may not use dlo: the token has no claim `%s`. The provider must "
                         "put a person's groups there",
                         name, oidc->groups_claim);
    json_auto_t *list =
        json_is_array(listed) ? json_incref((json_t *)listed) : json_pack("[O]", (json_t *)listed);
    return error_set(err, ERROR_FORBIDDEN,
                     "%.100s may not use dlo: its `oidc.groups` has none of %s", name,
                     document_quote(arena, document_format(arena, list)));
}

bool person_identify(const Config *config, const json_t *claims, int64_t now_us, Arena *arena,
                     Caller *out, Error *err)
{
    const OidcConfig *oidc = &config->oidc;
    if (!person_check_issuer(oidc, claims, err) || !check_audience(oidc, claims, err) ||
        !check_times(claims, now_us, arena, err))
        return false;
    const char *subject = plain_claim(claims, "sub");
    if (!subject)
        return error_set(err, ERROR_UNAUTHENTICATED, "the token has no plain text in `sub`");
    const char *name = chosen_name(oidc, claims);
    name = name ? name : subject;
    Caller caller = {.actor = arena_printf(arena, SIGN_ON_PREFIX "%s", name),
                     .subject = arena_printf(arena, SIGN_ON_PREFIX "%s", subject),
                     .has_token = true};
    const json_t *listed = claim_at(claims, oidc->groups_claim);
    if (!apply_groups(config, listed, arena, &caller))
        return refuse_groups(oidc, name, listed, arena, err);
    *out = caller;
    return true;
}
