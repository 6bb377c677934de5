/* cli/client/channel.c: the server's address, TLS, and the channel's settings. */
#include "cli/client/channel.h"

#include "cli/terminal/input.h"

#include <grpc/grpc_security.h>
#include <string.h>

enum {
    DEFAULT_PORT = 7410,
    CONNECT_TIMEOUT_MS = 5000,
    PEM_BYTES_MAX = 4 << 20,
};

bool channel_address(const Cli *cli, const char **address, Error *err)
{
    const char *text = flag_text_or(cli, "server", "127.0.0.1");
    const char *port = strrchr(text, ':');
    if (!port || g_str_has_suffix(text, "]")) {
        *address = arena_printf(cli->arena, "%s:%d", text, DEFAULT_PORT);
        port = strrchr(*address, ':');
    } else {
        *address = port == text ? arena_printf(cli->arena, "127.0.0.1%s", port) : text;
    }
    if (*text == '\0' || strpbrk(text, "/@?# ") ||
        !g_ascii_string_to_unsigned(port + 1, 10, 1, G_MAXUINT16, NULL, NULL))
        return error_set(err, ERROR_INVALID,
                         "--server and DLO_SERVER take HOST:PORT, such as 127.0.0.1:%d",
                         DEFAULT_PORT);
    return true;
}

bool channel_uses_tls(const Cli *cli)
{
    return flag_is_set(cli, "tls") || flag_is_set(cli, "ca-file") ||
           flag_is_set(cli, "cert-file") || flag_is_set(cli, "key-file");
}

/* Leaves `*pem` alone when the flag was not given. */
static bool read_pem(const Cli *cli, const char *flag, const char **pem, Error *err)
{
    const char *path = flag_text(cli, flag);
    Bytes content;
    if (!path)
        return true;
    if (!input_read(cli->arena, path, PEM_BYTES_MAX, &content, err))
        return error_wrap(err, "--%s", flag);
    *pem = strstr((const char *)content.data, "-----BEGIN ");
    return *pem || error_set(err, ERROR_INVALID, "--%s: %s is not a PEM file", flag, path);
}

static bool tls_credentials(const Cli *cli, grpc_channel_credentials **out, Error *err)
{
    const char *roots = NULL;
    grpc_ssl_pem_key_cert_pair pair = {0};
    if (flag_is_set(cli, "cert-file") != flag_is_set(cli, "key-file"))
        return error_set(err, ERROR_INVALID, "--cert-file and --key-file go together");
    if (!read_pem(cli, "ca-file", &roots, err) ||
        !read_pem(cli, "cert-file", &pair.cert_chain, err) ||
        !read_pem(cli, "key-file", &pair.private_key, err))
        return false;
    *out = grpc_ssl_credentials_create(roots, pair.cert_chain ? &pair : NULL, NULL, NULL);
    return true;
}

static bool is_loopback(const char *address)
{
    return g_str_has_prefix(address, "127.") || g_str_has_prefix(address, "localhost:") ||
           g_str_has_prefix(address, "[::1]:");
}

static grpc_arg setting(const char *name, int value)
{
    return (grpc_arg){.type = GRPC_ARG_INTEGER, .key = (char *)name, .value.integer = value};
}

bool channel_open(const Cli *cli, const char *address, grpc_channel **out, Error *err)
{
    grpc_channel_credentials *credentials = NULL;
    if (!channel_uses_tls(cli))
        credentials = grpc_insecure_credentials_create();
    else if (!tls_credentials(cli, &credentials, err))
        return false;
    grpc_arg settings[] = {
        setting(GRPC_ARG_MAX_RECEIVE_MESSAGE_LENGTH, -1),
        setting(GRPC_ARG_ENABLE_HTTP_PROXY, !is_loopback(address)),
        setting(GRPC_ARG_SERVICE_CONFIG_DISABLE_RESOLUTION, 1),
        setting(GRPC_ARG_DNS_ARES_QUERY_TIMEOUT_MS, CONNECT_TIMEOUT_MS),
        /* Despite its name, this is how long one attempt to connect may take. */
        setting(GRPC_ARG_MIN_RECONNECT_BACKOFF_MS, CONNECT_TIMEOUT_MS),
        setting(GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, CONNECT_TIMEOUT_MS),
    };
    *out = grpc_channel_create(arena_printf(cli->arena, "dns:///%s", address), credentials,
                               &(grpc_channel_args){G_N_ELEMENTS(settings), settings});
    grpc_channel_credentials_release(credentials);
    return true;
}
