/* server/doctor/access.c: tokens that expire, and whether people can sign on. */
#include "access/oidc/discovery.h"
#include "base/clock.h"
#include "server/doctor/check.h"

#define NOTICE_US (14 * DAY_US)

static bool has_successor(const Config *config, const TokenConfig *token, int64_t now_us)
{
    for (size_t i = 0; i < config->tokens.count; i++) {
        const TokenConfig *other = &config->tokens.items[i];
        if (g_str_equal(other->name, token->name) &&
            (!other->expires || other->expires_us - now_us > NOTICE_US))
            return true;
    }
    return false;
}

void doctor_check_tokens(Doctor *doctor)
{
    int64_t now_us = clock_now_us();
    for (size_t i = 0; i < doctor->config->tokens.count; i++) {
        const TokenConfig *token = &doctor->config->tokens.items[i];
        if (!token->expires)
            continue;
        Subject subject = {.doctor = doctor, .check = "token", .name = token->name};
        const char *time = time_format(doctor->arena, token->expires_us);
        const char *fix =
            has_successor(doctor->config, token, now_us)
                ? "move its clients to the newer token of that name, and remove this one"
                : "make a new one of that name with `dlo token`, and move its clients to it";
        int64_t left_us = token->expires_us - now_us;
        if (left_us <= 0)
            doctor_warn(subject, fix, "it expired at %s", time);
        else if (left_us <= NOTICE_US)
            doctor_warn(subject, fix, "it expires in %s, at %s",
                        duration_format(doctor->arena, left_us), time);
        else
            doctor_ok(subject, "it works until %s", time);
    }
}

void doctor_check_provider(Doctor *doctor)
{
    const OidcConfig *oidc = &doctor->config->oidc;
    if (!oidc->issuer)
        return;
    Subject subject = {.doctor = doctor, .check = "oidc", .name = oidc->issuer};
    ProviderLink link = {.issuer = oidc->issuer, .ca_file = oidc->ca_file};
    Discovery discovery;
    g_autoptr(Keys) keys = NULL;
    Error err;
    if (!discovery_fetch(&link, doctor->arena, &discovery, &err) ||
        !discovery_fetch_keys(&link, &discovery, &keys, &err)) {
        doctor_fail(subject, "check `oidc.issuer` and `oidc.ca_file`, and that the provider is up",
                    "%s", err.message);
        return;
    }
    size_t count = keys_count(keys);
    if (count == 0)
        doctor_fail(subject, "give it an RSA key of 2048 bits or more, or one on P-256",
                    "it has no signing key that dlo can use");
    else
        doctor_ok(subject, "it answers, with %zu signing %s", count, count == 1 ? "key" : "keys");
    if (!discovery.device_url)
        doctor_warn(subject, "turn on its device authorization grant",
                    "it has no device flow, so `dlo login` cannot work");
    if (!discovery.authorization_url)
        doctor_warn(subject, "turn on its authorization code flow",
                    "it has no authorization endpoint, so the console cannot sign on");
}
