/* config/sections/oidc.c: the provider of single sign-on, and what each of its groups may do. */
#include "config/sections.h"
#include "net/url.h"

#include <string.h>

enum {
    /* These settings reach the CLI in a gRPC trailer, which is small. */
    OFFERED_BYTES_MAX = 1000
};

static const Setting group_settings[] = {
    {SETTING("role", SETTING_CHOICE, GroupConfig, role), .required = true, .choices = role_names,
     .help = "the role of the group's members"},
    {SETTING("teams", SETTING_TEXTS, GroupConfig, teams),
     .help = "the teams whose letters they are limited to; without it, every letter"},
    {0},
};

static bool check_group(const SectionCheck *check, void *item, Error *err)
{
    const GroupConfig *group = item;
    if (*group->name == '\0')
        return section_refuse(check, NULL, err, "the group's name is empty");
    return section_check_teams(check, group->teams, err);
}

static const Section group_section = {group_settings, sizeof(GroupConfig), .shorthand = true,
                                      .any_name = true, .check = check_group};

static const Setting settings[] = {
    {SETTING("issuer", SETTING_HTTP_URL, OidcConfig, issuer), .required = true,
     .help = "the provider's URL, exactly as its tokens have it in `iss`"},
    {SETTING("client_id", SETTING_TEXT, OidcConfig, client_id), .required = true,
     .help = "the id of dlo's public client at the provider"},
    {SETTING("groups", SETTING_NAMED, OidcConfig, groups), .required = true,
     .section = &group_section, .help = "the provider's groups that may use dlo, by name"},
    {SETTING("groups_claim", SETTING_TEXT, OidcConfig, groups_claim), .fallback = "groups",
     .help = "the claim that lists a person's groups; dots lead into a nested one"},
    {SETTING("name_claim", SETTING_TEXT, OidcConfig, name_claim),
     .help = "the claim with the name for the audit log; without it, `preferred_username` or "
             "`email`"},
    {SETTING("audience", SETTING_TEXT, OidcConfig, audience),
     .help = "take access tokens with this `aud`, in place of ID tokens"},
    {SETTING("scopes", SETTING_TEXTS, OidcConfig, scopes),
     .help = "the scopes to ask for beside `openid`; without it, those that the provider has of "
             "`profile`, `email`, `groups` and `offline_access`"},
    {SETTING("ca_file", SETTING_PATH, OidcConfig, ca_file),
     .help = "the authorities to trust for the provider, in PEM, in place of the system's"},
    {0},
};

static bool check_oidc(const SectionCheck *check, void *item, Error *err)
{
    const OidcConfig *oidc = item;
    if (!url_private_origin(check->arena, oidc->issuer) || strchr(oidc->issuer, '?'))
        return section_refuse(check, "issuer", err,
                              "expected https://HOST/PATH, with no login, query or fragment; "
                              "http:// will do only on loopback");
    if (strstr(oidc->issuer, "/.well-known/"))
        return section_refuse(check, "issuer", err, "leave out /.well-known/ and what follows");
    if (oidc->groups.count == 0)
        return section_refuse(check, "groups", err, "name at least one, or nobody can sign on");
    size_t bytes = strlen(oidc->issuer) + strlen(oidc->client_id);
    for (size_t i = 0; i < oidc->scopes.count; i++)
        bytes += strlen(oidc->scopes.items[i]) + 1;
    return bytes <= OFFERED_BYTES_MAX ||
           section_refuse(check, NULL, err, "issuer, client_id and scopes have over 1000 bytes");
}

const Section oidc_section = {settings, sizeof(OidcConfig), .check = check_oidc};
