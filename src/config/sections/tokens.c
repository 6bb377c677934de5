/* config/sections/tokens.c: bearer tokens, known by their hashes alone. */
#include "base/clock.h"
#include "config/sections.h"

#include <string.h>

enum {
    SHA256_DIGITS = 64
};

/* In the order of Role. */
const char *const role_names[] = {"reporter", "viewer", "support", "operator", "admin", NULL};

/* Two tokens may share a name, so that one can replace the other without a gap. */
static const Setting settings[] = {
    {SETTING("name", SETTING_TEXT, TokenConfig, name), .required = true,
     .help = "who the audit log says it was"},
    {SETTING("role", SETTING_CHOICE, TokenConfig, role), .required = true, .choices = role_names,
     .help = "`reporter`, `viewer`, `support`, `operator` or `admin`"},
    {SETTING("sha256", SETTING_TEXT, TokenConfig, sha256), .required = true,
     .help = "the token's SHA-256 in hex, as `dlo token` prints it"},
    {SETTING("teams", SETTING_TEXTS, TokenConfig, teams),
     .help = "the teams whose letters it is limited to; without it, every letter"},
    {SETTING("expires", SETTING_TEXT, TokenConfig, expires),
     .help = "when it stops working: a time, or a date for the start of that day in UTC"},
    {0},
};

static bool check_expiry(const SectionCheck *check, TokenConfig *token, Error *err)
{
    /* A template that came out empty must not make it last for ever. */
    if (!config_node_child(check->node, "expires"))
        return true;
    return (token->expires && time_parse(token->expires, &token->expires_us, err)) ||
           section_refuse(check, "expires", err,
                          "expected a date or a time, such as 2027-03-01 or 2027-03-01T10:00:00Z");
}

static bool check_token(const SectionCheck *check, void *item, Error *err)
{
    TokenConfig *token = item;
    g_autofree char *hash = g_ascii_strdown(token->sha256, -1);
    if (strlen(hash) != SHA256_DIGITS || strspn(hash, "0123456789abcdef") != SHA256_DIGITS)
        return section_refuse(check, "sha256", err,
                              "expected 64 hex digits: the token's hash, not the token");
    token->sha256 = arena_strdup(check->arena, hash);
    for (const TokenConfig *other = check->config->tokens.items; other < token; other++)
        if (strcmp(other->sha256, hash) == 0)
            return section_refuse(check, "sha256", err, "an earlier token has the same hash");
    if (check->config->oidc.issuer && g_str_has_prefix(token->name, SIGN_ON_PREFIX))
        return section_refuse(check, "name", err,
                              "names that start with " SIGN_ON_PREFIX " are for those who sign on");
    return section_check_teams(check, token->teams, err) && check_expiry(check, token, err);
}

const Section tokens_section = {settings, sizeof(TokenConfig), .check = check_token};

bool config_is_anonymous(const Config *config)
{
    return config->tokens.count == 0 && !config->oidc.issuer;
}

const char *role_name(Role role)
{
    g_assert(role >= ROLE_REPORTER && role <= ROLE_ADMIN);
    return role_names[role - ROLE_REPORTER];
}

bool role_parse(const char *text, Role *role, Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    const Setting setting = {.kind = SETTING_CHOICE, .choices = role_names};
    return setting_parse(arena, &setting, text, role, err) || error_wrap(err, "role");
}
