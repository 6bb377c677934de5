/* net/oauth.c: the request to a token endpoint, and how long its token lasts. */
#include "net/oauth.h"

#include "base/clock.h"
#include "json/encode.h"

#include <string.h>

#define UNSTATED_LIFE_US (5 * MINUTE_US)
#define LONGEST_LIFE_US DAY_US

/* 0 when there is no such number. */
static double seconds_in(Arena *arena, Bytes json, const char *name)
{
    const char *text = login_answer_field(arena, json, name);
    return text ? g_ascii_strtod(text, NULL) : 0;
}

/* 0 unless the token is a JWT with the claim `exp`. */
static double claimed_end_s(Arena *arena, const char *token)
{
    g_auto(GStrv) parts = g_strsplit(token, ".", 4);
    Bytes claims;
    if (g_strv_length(parts) != 3 || !base64_decode(arena, bytes_of_string(parts[1]), &claims))
        return 0;
    return seconds_in(arena, claims, "exp");
}

/* The shorter of the two: a gateway that caches a token repeats its first `expires_in`. An `exp`
 * in the past is left to the token's reader, because it may be our clock that is wrong. */
static int64_t life_us(Arena *arena, Bytes answer, const char *token, int64_t asked_us)
{
    const double stated_us[] = {seconds_in(arena, answer, "expires_in") * SECOND_US,
                                claimed_end_s(arena, token) * SECOND_US - (double)asked_us};
    int64_t shortest_us = INT64_MAX;
    for (size_t i = 0; i < G_N_ELEMENTS(stated_us); i++)
        if (stated_us[i] > 0)
            shortest_us = MIN(shortest_us, (int64_t)MIN(stated_us[i], (double)LONGEST_LIFE_US));
    return shortest_us == INT64_MAX ? UNSTATED_LIFE_US : shortest_us;
}

bool oauth_read_token(Arena *arena, Bytes answer, int64_t asked_us, BearerToken *out, Error *err)
{
    const char *token = login_answer_field(arena, answer, "access_token");
    if (!token)
        return error_set(err, ERROR_CONFLICT, "the token endpoint's answer has no access_token");
    for (const char *c = token; *c; c++)
        if (!g_ascii_isgraph(*c))
            return error_set(err, ERROR_CONFLICT,
                             "the token endpoint's access_token has a character that no token may");
    *out = (BearerToken){token, asked_us + life_us(arena, answer, token, asked_us)};
    return true;
}

static bool post(const OauthClient *client, const char *login, atomic_bool *stopping, Arena *arena,
                 HttpAnswer *out, Error *err)
{
    g_autofree char *basic = g_base64_encode((const guchar *)login, strlen(login));
    const char *headers[] = {"Accept: application/json",
                             arena_printf(arena, "Authorization: Basic %s", basic), NULL};
    g_autoptr(GString) form = g_string_new("grant_type=client_credentials");
    form_append(form, "scope", client->scope);
    HttpRequest request = {.method = "POST",
                           .url = client->token_url,
                           .headers = headers,
                           .body = bytes_of(form->str, form->len),
                           .stopping = stopping,
                           .authorities = client->authorities};
    return login_request_send(request, arena, out, err) || error_wrap(err, "the token endpoint");
}

bool oauth_ask_token(const OauthClient *client, atomic_bool *stopping, Arena *arena,
                     BearerToken *out, Error *err)
{
    g_autofree char *id = g_uri_escape_string(client->id, NULL, false);
    g_autofree char *secret = g_uri_escape_string(client->secret, NULL, false);
    const char *plain = arena_printf(arena, "%s:%s", client->id, client->secret);
    const char *escaped = arena_printf(arena, "%s:%s", id, secret);
    int64_t asked_us = clock_now_us();
    HttpAnswer answer;
    if (!post(client, plain, stopping, arena, &answer, err))
        return false;
    /* The RFC has the id and the secret escaped, Kafka's own clients send them plain, and servers
     * are divided. */
    if ((answer.status == 400 || answer.status == 401) && !g_str_equal(plain, escaped) &&
        !post(client, escaped, stopping, arena, &answer, err))
        return false;
    if (answer.status == 200)
        return oauth_read_token(arena, answer.body, asked_us, out, err);
    const char *code = login_answer_field(arena, answer.body, "error");
    return login_request_refused("the token endpoint", answer.status,
                                 code && !strstr(code, client->secret) ? code : NULL, err);
}
