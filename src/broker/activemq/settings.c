/* broker/activemq/settings.c: options, named as they are for RabbitMQ. */
#include "broker/activemq/settings.h"

#include "base/clock.h"
#include "broker/activemq/openwire/wire.h"
#include "broker/driver.h"

enum {
    PORT = 61616,
    TLS_PORT = 61617,
};

static bool read_option(const Option *option, AmqSettings *settings, Error *err)
{
    const char **text = tls_option(&settings->tls_files, option->name);
    if (text) {
        *text = option->value;
        return settings->tls ||
               error_set(err, ERROR_INVALID, "option %s needs an activemqs:// url", option->name);
    }
    if (g_str_equal(option->name, "prefetch")) {
        guint64 number = 0;
        if (!g_ascii_string_to_unsigned(option->value, 10, 1, INT16_MAX, &number, NULL))
            return error_set(err, ERROR_INVALID, "option prefetch must be from 1 to %d", INT16_MAX);
        settings->prefetch = (int)number;
        return true;
    }
    if (!g_str_equal(option->name, "timeout"))
        return error_set(err, ERROR_INVALID,
                         "ActiveMQ has no option %.40s; it has cacertfile, certfile, keyfile, "
                         "keypassword, prefetch and timeout",
                         option->name);
    return broker_read_timeout(option, &settings->timeout_us, err);
}

static bool is_sendable(const char *text)
{
    return !text || java_text_fits(bytes_of_string(text));
}

bool amq_settings_read(Arena *arena, const BrokerConfig *broker, AmqSettings *out, Error *err)
{
    AmqSettings settings = {
        .tls = url_has_scheme(broker->url, "activemqs"),
        .prefetch = 1000,
        .timeout_us = 30 * SECOND_US,
    };
    const BrokerUrl *url = &settings.url;
    if (!broker_url_parse(arena, broker->url, settings.tls ? TLS_PORT : PORT, &settings.url, err))
        return false;
    const OptionList lists[] = {url->query, broker->options};
    for (size_t list = 0; list < G_N_ELEMENTS(lists); list++)
        for (size_t i = 0; i < lists[list].count; i++)
            if (!read_option(&lists[list].items[i], &settings, err))
                return false;

    if (url->path && *url->path)
        return error_set(err, ERROR_INVALID, "the url of an ActiveMQ broker has no path");
    if (!is_sendable(url->user) || !is_sendable(url->password))
        return error_set(err, ERROR_INVALID, "the user and the password must be UTF-8");
    if (settings.tls_files.key_file && !settings.tls_files.certificate_file)
        return error_set(err, ERROR_INVALID, "option keyfile needs certfile");
    *out = settings;
    return true;
}
