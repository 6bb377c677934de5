/* broker/pulsar/settings.c: options, named as they are for RabbitMQ. */
#include "broker/pulsar/settings.h"

#include "base/clock.h"
#include "broker/driver.h"

static const char **text_option(PulsarSettings *settings, const char *name)
{
    if (g_str_equal(name, "token"))
        return &settings->token;
    if (g_str_equal(name, "tokenfile"))
        return &settings->token_file;
    if (g_str_equal(name, "listener"))
        return &settings->listener;
    if (g_str_equal(name, "subscription"))
        return &settings->subscription;
    return tls_option(&settings->tls_files, name);
}

static bool read_option(Arena *arena, const Option *option, PulsarSettings *settings, Error *err)
{
    if (g_str_equal(option->name, "timeout"))
        return broker_read_timeout(option, &settings->timeout_us, err);
    const char **text = text_option(settings, option->name);
    if (!text)
        return error_set(err, ERROR_INVALID,
                         "Pulsar has no option %.40s; it has cacertfile, certfile, keyfile, "
                         "keypassword, listener, subscription, timeout, token and tokenfile",
                         option->name);
    if (!settings->tls && tls_option(&settings->tls_files, option->name))
        return error_set(err, ERROR_INVALID, "option %s needs a pulsar+ssl:// url", option->name);
    *text = arena_strdup(arena, option->value);
    return **text || error_set(err, ERROR_INVALID, "option %s is empty", option->name);
}

bool pulsar_settings_read(Arena *arena, const BrokerConfig *broker, PulsarSettings *out, Error *err)
{
    g_autofree char *scheme = scheme_of(broker->url);
    PulsarSettings settings = {
        .tls = g_strcmp0(scheme, "pulsar+ssl") == 0,
        .subscription = "dlo",
        .timeout_us = 30 * SECOND_US,
    };
    const BrokerUrl *url = &settings.url;
    if (!broker_url_parse(arena, broker->url, settings.tls ? PULSAR_TLS_PORT : PULSAR_PORT,
                          &settings.url, err))
        return false;
    const OptionList lists[] = {url->query, broker->options};
    for (size_t list = 0; list < G_N_ELEMENTS(lists); list++)
        for (size_t i = 0; i < lists[list].count; i++)
            if (!read_option(arena, &lists[list].items[i], &settings, err))
                return false;

    if (url->path && *url->path)
        return error_set(err, ERROR_INVALID, "the url of a Pulsar broker has no path");
    if (url->user)
        return error_set(err, ERROR_INVALID,
                         "the url of a Pulsar broker has no user; log in with option token, "
                         "tokenfile or certfile");
    if (settings.token && settings.token_file)
        return error_set(err, ERROR_INVALID, "set option token or tokenfile, not both");
    if (settings.tls_files.key_file && !settings.tls_files.certificate_file)
        return error_set(err, ERROR_INVALID, "option keyfile needs certfile");
    *out = settings;
    return true;
}

bool pulsar_settings_token(Arena *arena, const PulsarSettings *settings, const char **out,
                           Error *err)
{
    g_autofree char *text = g_strdup(settings->token);
    g_autoptr(GError) failure = NULL;
    if (settings->token_file && !g_file_get_contents(settings->token_file, &text, NULL, &failure))
        return error_set(err, ERROR_UNAVAILABLE, "option tokenfile: %s", failure->message);
    *out = text ? arena_strdup(arena, g_strstrip(text)) : NULL;
    return true;
}
