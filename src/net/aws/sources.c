/* net/aws/sources.c: one request to STS or to a container's agent. An error quotes neither a URL
 * nor free text from an answer, since both may hold a secret. */
#include "net/aws/sources.h"

#include "base/clock.h"
#include "net/aws/environment.h"
#include "net/aws/xml.h"
#include "net/login_request.h"

#include <arpa/inet.h>
#include <string.h>

#define RELATIVE_URI "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI"
#define FULL_URI "AWS_CONTAINER_CREDENTIALS_FULL_URI"
#define ECS_HOST "169.254.170.2"
#define EKS_HOST "169.254.170.23"
#define EKS_HOST_IPV6 "fd00:ec2::23"

/* Read for each request, because Kubernetes replaces the token in it. */
static bool read_token(Arena *arena, const char *path, const char **out, Error *err)
{
    g_autofree char *text = NULL;
    g_autoptr(GError) error = NULL;
    if (!g_file_get_contents(path, &text, NULL, &error))
        return error_set(err, ERROR_CONFLICT, "%s", error->message);
    *out = g_strstrip(arena_strdup(arena, text + (g_str_has_prefix(text, "\xEF\xBB\xBF") ? 3 : 0)));
    return true;
}

static bool accept_credentials(AwsCredentials given, const char *expiry, AwsCredentials *out,
                               Error *err)
{
    if (!given.key_id || !given.secret || !given.token || !expiry ||
        !time_parse(expiry, &given.expires_us, err))
        return error_set(err, ERROR_CONFLICT,
                         "the answer lacks a key id, a secret, a token or a time of expiry");
    *out = given;
    return true;
}

bool aws_has_web_identity(void)
{
    return aws_variable("AWS_WEB_IDENTITY_TOKEN_FILE") != NULL;
}

bool aws_ask_sts(const char *region, atomic_bool *stopping, Arena *arena, AwsCredentials *out,
                 Error *err)
{
    const char *token = NULL;
    if (!read_token(arena, aws_variable("AWS_WEB_IDENTITY_TOKEN_FILE"), &token, err))
        return false;
    const char *session = aws_variable("AWS_ROLE_SESSION_NAME");
    g_autoptr(GString) form = g_string_new("Action=AssumeRoleWithWebIdentity&Version=2011-06-15");
    form_append(form, "RoleArn", aws_variable("AWS_ROLE_ARN"));
    form_append(form, "RoleSessionName", session ? session : "dlo");
    form_append(form, "WebIdentityToken", token);
    HttpRequest request = {.method = "POST",
                           .url =
                               arena_printf(arena, "%s/", aws_endpoint(arena, "sts", region, NULL)),
                           .body = bytes_of(form->str, form->len),
                           .stopping = stopping};
    HttpAnswer answer;
    if (!login_request_send(request, arena, &answer, err))
        return false;
    if (answer.status != 200)
        return login_request_refused("STS", answer.status, xml_text(arena, answer.body, "Code"),
                                     err);
    AwsCredentials given = {.key_id = xml_text(arena, answer.body, "AccessKeyId"),
                            .secret = xml_text(arena, answer.body, "SecretAccessKey"),
                            .token = xml_text(arena, answer.body, "SessionToken")};
    return accept_credentials(given, xml_text(arena, answer.body, "Expiration"), out, err);
}

bool aws_has_container(void)
{
    return aws_variable(RELATIVE_URI) || aws_variable(FULL_URI);
}

static bool is_agent_host(const char *host)
{
    struct in_addr v4;
    struct in6_addr v6;
    struct in6_addr eks;
    if (inet_pton(AF_INET, host, &v4) == 1)
        return g_str_has_prefix(host, "127.") || g_str_equal(host, ECS_HOST) ||
               g_str_equal(host, EKS_HOST);
    if (inet_pton(AF_INET6, host, &v6) == 1 && inet_pton(AF_INET6, EKS_HOST_IPV6, &eks) == 1)
        return memcmp(&v6, &in6addr_loopback, sizeof v6) == 0 || memcmp(&v6, &eks, sizeof v6) == 0;
    return g_ascii_strcasecmp(host, "localhost") == 0;
}

bool aws_container_url(Arena *arena, const char *relative, const char *full, const char **out,
                       Error *err)
{
    if (relative && *relative != '/')
        return error_set(err, ERROR_CONFLICT, RELATIVE_URI " must begin with /");
    const char *url = relative ? arena_printf(arena, "http://" ECS_HOST "%s", relative) : full;
    g_autoptr(GUri) uri = g_uri_parse(url, G_URI_FLAGS_ENCODED, NULL);
    const char *scheme = uri ? g_uri_get_scheme(uri) : "";
    const char *host = uri ? g_uri_get_host(uri) : NULL;
    /* With a user name, two parsers may disagree on where the host begins. */
    if (!host || !*host || g_uri_get_userinfo(uri) ||
        !(g_str_equal(scheme, "https") || (g_str_equal(scheme, "http") && is_agent_host(host))))
        return error_set(err, ERROR_CONFLICT,
                         "%s must be a URL without a user name: https, or http to this machine, "
                         "to " ECS_HOST ", " EKS_HOST " or [" EKS_HOST_IPV6 "]",
                         relative ? RELATIVE_URI : FULL_URI);
    *out = url;
    return true;
}

bool aws_ask_container(atomic_bool *stopping, Arena *arena, AwsCredentials *out, Error *err)
{
    const char *url = NULL;
    const char *token = aws_variable("AWS_CONTAINER_AUTHORIZATION_TOKEN");
    const char *token_path = aws_variable("AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE");
    if (!aws_container_url(arena, aws_variable(RELATIVE_URI), aws_variable(FULL_URI), &url, err) ||
        (token_path && !read_token(arena, token_path, &token, err)))
        return false;
    const char *headers[] = {"Accept: application/json",
                             token ? arena_printf(arena, "Authorization: %s", token) : NULL, NULL};
    /* A proxy would see the credentials, and would reach its own machine's agent. */
    HttpRequest request = {
        .method = "GET", .url = url, .headers = headers, .stopping = stopping, .no_proxy = true};
    HttpAnswer answer;
    if (!login_request_send(request, arena, &answer, err))
        return false;
    if (answer.status != 200)
        return login_request_refused("the agent", answer.status,
                                     login_answer_field(arena, answer.body, "code"), err);
    AwsCredentials given = {.key_id = login_answer_field(arena, answer.body, "AccessKeyId"),
                            .secret = login_answer_field(arena, answer.body, "SecretAccessKey"),
                            .token = login_answer_field(arena, answer.body, "Token")};
    return accept_credentials(given, login_answer_field(arena, answer.body, "Expiration"), out,
                              err);
}
