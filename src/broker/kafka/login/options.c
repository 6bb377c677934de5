/* broker/kafka/login/options.c: OAuth's options have librdkafka's names, and MSK's mechanism has
 * Java's. */
#include "broker/kafka/login/options.h"

#include "net/aws/environment.h"
#include "net/aws/msk.h"
#include "net/url.h"

#include <string.h>

#define OAUTH "sasl.oauthbearer."

/* Only a newer librdkafka that was built with OAuth knows these. With one, the login is its own. */
static const char *const library_prefixes[] = {
    OAUTH "grant.type", OAUTH "assertion.",          OAUTH "metadata.",
    OAUTH "sub.claim.", OAUTH "client.credentials.", "https.ca.pem",
};

/* Removes the option, and gives a copy of its value; NULL when it is not set, or empty. */
static const char *take(Arena *arena, OptionList *options, const char *name)
{
    const char *value = NULL;
    size_t kept = 0;
    for (size_t i = 0; i < options->count; i++) {
        if (g_str_equal(options->items[i].name, name))
            value = options->items[i].value;
        else
            options->items[kept++] = options->items[i];
    }
    options->count = kept;
    return value && *value ? arena_strdup(arena, value) : NULL;
}

static bool is_word(const char *value, const char *word)
{
    return value && g_ascii_strcasecmp(value, word) == 0;
}

static LoginKind kind_of(OptionList options)
{
    const char *mechanism = NULL;
    bool names_oauth = false;
    bool needs_library = false;
    for (size_t i = 0; i < options.count; i++) {
        const char *name = options.items[i].name;
        const char *value = options.items[i].value;
        if (g_str_equal(name, "sasl.mechanism") || g_str_equal(name, "sasl.mechanisms"))
            mechanism = value;
        names_oauth |= g_str_equal(name, OAUTH "token.endpoint.url") ||
                       (g_str_equal(name, OAUTH "method") && is_word(value, "oidc"));
        needs_library |=
            g_str_equal(name, "enable.sasl.oauthbearer.unsecure.jwt") && !is_word(value, "false");
        for (size_t k = 0; k < G_N_ELEMENTS(library_prefixes); k++)
            needs_library |= g_str_has_prefix(name, library_prefixes[k]);
    }
    if (is_word(mechanism, "AWS_MSK_IAM"))
        return LOGIN_MSK;
    bool is_oauth = mechanism ? is_word(mechanism, "OAUTHBEARER") : names_oauth;
    return is_oauth && !needs_library ? LOGIN_OAUTH : LOGIN_BY_LIBRARY;
}

/* RFC 7628, 3.1, says what a name and a value may hold. */
static bool read_extensions(Arena *arena, const char *text, TextList *out, Error *err)
{
    g_auto(GStrv) pairs = g_strsplit(text ? text : "", ",", 0);
    for (char **each = pairs; *each; each++) {
        char *pair = arena_strdup(arena, g_strstrip(*each));
        if (!g_regex_match_simple("^(?!auth=)[A-Za-z]+=[ -~]*$", pair, G_REGEX_RAW, 0))
            return error_set(err, ERROR_INVALID,
                             "option " OAUTH "extensions: write name=value,name=value, with only "
                             "letters in a name; the name auth is reserved");
        size_t name_length = strcspn(pair, "=");
        pair[name_length] = '\0';
        ARENA_APPEND(arena, out->items, out->count, pair);
        ARENA_APPEND(arena, out->items, out->count, pair + name_length + 1);
    }
    return true;
}

static bool read_oauth(Arena *arena, LoginOptions *login, Error *err)
{
    OptionList *options = &login->rest;
    OauthClient *client = &login->oauth;
    const char *method = take(arena, options, OAUTH "method");
    client->token_url = take(arena, options, OAUTH "token.endpoint.url");
    client->id = take(arena, options, OAUTH "client.id");
    client->secret = take(arena, options, OAUTH "client.secret");
    client->scope = take(arena, options, OAUTH "scope");
    const char *authorities = take(arena, options, "https.ca.location");
    client->authorities = is_word(authorities, "probe") ? NULL : authorities;
    if (method && !is_word(method, "oidc") && !is_word(method, "default"))
        return error_set(err, ERROR_INVALID,
                         "option " OAUTH "method can only be oidc; for Amazon MSK, set "
                         "sasl.mechanism: AWS_MSK_IAM");
    if (!client->token_url || !client->id || !client->secret)
        return error_set(err, ERROR_INVALID,
                         "OAUTHBEARER needs the options " OAUTH "token.endpoint.url, " OAUTH
                         "client.id and " OAUTH "client.secret; for Amazon MSK, set "
                         "sasl.mechanism: AWS_MSK_IAM");
    g_autofree char *scheme = scheme_of(client->token_url);
    if (!is_word(scheme, "https") && !is_word(scheme, "http"))
        return error_set(err, ERROR_INVALID,
                         "option " OAUTH "token.endpoint.url must begin with https:// or http://");
    return read_extensions(arena, take(arena, options, OAUTH "extensions"), &login->extensions,
                           err);
}

/* The host comes before AWS_REGION, which is where dlo runs, and not always where the cluster is.
 */
static bool read_msk(Arena *arena, const char *url_text, LoginOptions *login, Error *err)
{
    BrokerUrl url;
    if (!broker_url_parse(arena, url_text, 0, &url, err))
        return false;
    const char *region = take(arena, &login->rest, "aws.region");
    region = region ? region : msk_region_of(arena, url.endpoints[0].host);
    region = region ? region : aws_region_or("");
    if (!g_regex_match_simple("^[a-z0-9-]+$", region, G_REGEX_RAW | G_REGEX_DOLLAR_ENDONLY, 0))
        return error_set(err, ERROR_INVALID,
                         "AWS_MSK_IAM needs the cluster's region, such as eu-west-1: set the "
                         "option aws.region, or AWS_REGION");
    login->region = arena_strdup(arena, region);
    return true;
}

bool kafka_login_options(Arena *arena, const BrokerConfig *broker, LoginOptions *out, Error *err)
{
    LoginOptions login = {.kind = kind_of(broker->options)};
    for (size_t i = 0; i < broker->options.count; i++)
        ARENA_APPEND(arena, login.rest.items, login.rest.count, broker->options.items[i]);
    if ((login.kind == LOGIN_OAUTH && !read_oauth(arena, &login, err)) ||
        (login.kind == LOGIN_MSK && !read_msk(arena, broker->url, &login, err)))
        return false;
    *out = login;
    return true;
}
