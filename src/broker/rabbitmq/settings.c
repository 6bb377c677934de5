/* broker/rabbitmq/settings.c: options, named as in RabbitMQ's own URLs where those have a name. */
#include "broker/rabbitmq/settings.h"

#include "base/clock.h"
#include "broker/driver.h"

#include <string.h>

enum {
    PORT = 5672,
    TLS_PORT = 5671,
};

static bool read_number(const Option *option, guint64 least, int *out, Error *err)
{
    guint64 number = 0;
    if (!g_ascii_string_to_unsigned(option->value, 10, least, UINT16_MAX, &number, NULL))
        return error_set(err, ERROR_INVALID, "option %s must be a number from %d to %d",
                         option->name, (int)least, UINT16_MAX);
    *out = (int)number;
    return true;
}

static bool read_choice(const Option *option, const char *off, const char *on, bool *out,
                        Error *err)
{
    *out = g_ascii_strcasecmp(option->value, on) == 0;
    return *out || g_ascii_strcasecmp(option->value, off) == 0 ||
           error_set(err, ERROR_INVALID, "option %s must be %s or %s", option->name, off, on);
}

static bool read_option(const Option *option, RabbitSettings *settings, Error *err)
{
    const char **text = tls_option(&settings->tls_files, option->name);
    if (text) {
        *text = option->value;
        return settings->tls ||
               error_set(err, ERROR_INVALID, "option %s needs an amqps:// url", option->name);
    }
    if (strcmp(option->name, "auth_mechanism") == 0)
        return read_choice(option, "plain", "external", &settings->external_auth, err);
    if (strcmp(option->name, "keep_user_id") == 0)
        return read_choice(option, "false", "true", &settings->keep_user_id, err);
    if (strcmp(option->name, "heartbeat") == 0)
        return read_number(option, 0, &settings->heartbeat_s, err);
    if (strcmp(option->name, "prefetch") == 0)
        return read_number(option, 1, &settings->prefetch, err);
    if (strcmp(option->name, "timeout") == 0)
        return broker_read_timeout(option, &settings->timeout_us, err);
    return error_set(err, ERROR_INVALID,
                     "RabbitMQ has no option %.40s; it has cacertfile, certfile, keyfile, "
                     "keypassword, auth_mechanism, heartbeat, prefetch, timeout and keep_user_id",
                     option->name);
}

static bool read_options(OptionList options, RabbitSettings *settings, Error *err)
{
    for (size_t i = 0; i < options.count; i++)
        if (!read_option(&options.items[i], settings, err))
            return false;
    return true;
}

bool rabbit_settings_read(Arena *arena, const BrokerConfig *broker, RabbitSettings *out, Error *err)
{
    RabbitSettings settings = {
        .tls = url_has_scheme(broker->url, "amqps"),
        .heartbeat_s = 30,
        .prefetch = 1000,
        .timeout_us = 30 * SECOND_US,
    };
    const BrokerUrl *url = &settings.url;
    if (!broker_url_parse(arena, broker->url, settings.tls ? TLS_PORT : PORT, &settings.url, err) ||
        !read_options(url->query, &settings, err) || !read_options(broker->options, &settings, err))
        return false;

    settings.user = settings.external_auth ? "" : url->user ? url->user : "guest";
    settings.password = url->password ? url->password : url->user ? "" : "guest";
    settings.vhost = url->path && *url->path ? url->path : "/";
    if (strlen(settings.vhost) > SHORT_STRING_MAX)
        return error_set(err, ERROR_INVALID, "a vhost has at most %d bytes", SHORT_STRING_MAX);
    if (settings.tls_files.key_file && !settings.tls_files.certificate_file)
        return error_set(err, ERROR_INVALID, "option keyfile needs certfile");
    if (settings.external_auth && !settings.tls_files.certificate_file)
        return error_set(err, ERROR_INVALID, "auth_mechanism external needs option certfile");
    *out = settings;
    return true;
}
