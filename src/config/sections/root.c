/* config/sections/root.c: the settings at the top of the file, and its small sections. */
#include "config/sections.h"

#include <string.h>

/* In the order of the SERVE_ bits. */
static const char *const roles[] = {"api", "drain", "replay", "housekeeping", NULL};

static const Setting settings[] = {
    {SETTING("database", SETTING_TEXT, Config, database),
     .help = "the PostgreSQL to keep letters in, as a URL or a libpq connection string"},
    {SETTING("data_dir", SETTING_PATH, Config, data_dir), .needs_restart = true,
     .help = "where dlo runs its own PostgreSQL when `database` is not set"},
    {SETTING("grpc", SETTING_ADDRESS, Config, grpc), .needs_restart = true,
     .fallback = "127.0.0.1:7410", .help = "the address of the gRPC API"},
    {SETTING("http", SETTING_ADDRESS, Config, http), .needs_restart = true,
     .fallback = "127.0.0.1:7411",
     .help = "the address of the console, the HTTP API, metrics and health checks"},
    {SETTING("roles", SETTING_CHOICES, Config, roles), .needs_restart = true, .choices = roles,
     .fallback = "api, drain, replay, housekeeping", .help = "the work that this replica does"},
    {SETTING("public_url", SETTING_HTTP_URL, Config, public_url),
     .help = "where people reach the console, for links to it"},
    {SETTING("trace_url", SETTING_HTTP_URL, Config, trace_url),
     .help = "a link to your tracing tool, with `{trace}` for the trace's id"},
    {SETTING("dedupe_window", SETTING_DURATION, Config, dedupe_window_us), .fallback = "90d",
     .least = "1s", .help = "how long a letter's identity is kept to recognise a repeat of it"},
    {SETTING("pairing_window", SETTING_DURATION, Config, pairing_window_us), .fallback = "1h",
     .help = "how far apart a report and a drained copy may arrive and be one letter"},
    {SETTING("plan_lifetime", SETTING_DURATION, Config, plan_lifetime_us), .fallback = "1h",
     .least = "1s", .help = "how long the plan of a replay waits to be confirmed"},
    {SETTING("brokers", SETTING_NAMED, Config, brokers), .section = &brokers_section,
     .help = "the brokers to drain and to replay to, by name"},
    {SETTING("dialects", SETTING_NAMED, Config, dialects), .section = &dialects_section,
     .help = "how your own applications describe a failure, by name"},
    {SETTING("keys", SETTING_NAMED, Config, keys), .section = &keys_section,
     .help = "the business keys to index, by name"},
    {SETTING("grouping", SETTING_LIST, Config, grouping), .section = &grouping_section,
     .help = "the fields that also tell causes apart"},
    {SETTING("decoders", SETTING_LIST, Config, decoders), .section = &decoders_section,
     .help = "how to read bodies that do not describe themselves; the first that matches wins"},
    {SETTING("fixers", SETTING_NAMED, Config, fixers), .section = &fixers_section,
     .help = "the HTTP endpoints that repair messages during a replay, by name"},
    {SETTING("notifiers", SETTING_NAMED, Config, notifiers), .section = &notifiers_section,
     .help = "where notices go, by name"},
    {SETTING("redirects", SETTING_LIST, Config, redirects), .section = &redirects_section,
     .help = "where to replay to in place of the origin; the first that matches wins"},
    {SETTING("rules", SETTING_LIST, Config, rules), .section = &rules_section,
     .help = "what to do with letters as they arrive; the first that matches wins"},
    {SETTING("alerts", SETTING_LIST, Config, alerts), .section = &alerts_section,
     .help = "what to tell people of"},
    {SETTING("retention", SETTING_LIST, Config, retention), .section = &retention_section,
     .help = "when to delete handled letters; the first that matches wins"},
    {SETTING("archive", SETTING_SECTION, Config, archive), .section = &archive_section,
     .help = "cold storage"},
    {SETTING("tokens", SETTING_LIST, Config, tokens), .section = &tokens_section,
     .help = "the bearer tokens that callers may present"},
    {SETTING("oidc", SETTING_SECTION, Config, oidc), .section = &oidc_section,
     .help = "single sign-on by OpenID Connect"},
    {SETTING("teams", SETTING_NAMED, Config, teams), .section = &teams_section,
     .help = "who owns which origins, by name"},
    {SETTING("masks", SETTING_LIST, Config, masks), .section = &masks_section,
     .help = "the fields that are hidden from the role `support`"},
    {SETTING("approval", SETTING_SECTION, Config, approval), .section = &approval_section,
     .help = "when a replay or an erasure needs a second person"},
    {SETTING("tls", SETTING_SECTION, Config, tls), .needs_restart = true, .section = &tls_section,
     .help = "TLS for both ports"},
    {SETTING("allow_anonymous", SETTING_BOOL, Config, allow_anonymous), .needs_restart = true,
     .fallback = "false", .help = "whether dlo may listen beyond loopback without any tokens"},
    {SETTING("http_hosts", SETTING_TEXTS, Config, http_hosts),
     .help = "further names that the Host header of an HTTP request may have"},
    {SETTING("limits", SETTING_SECTION, Config, limits), .section = &limits_section,
     .help = "bounds on requests, memory and replays"},
    {0},
};

static bool check_root(const SectionCheck *check, void *item, Error *err)
{
    Config *config = item;
    if (config->roles == 0)
        return section_refuse(check, "roles", err, "name at least one role");
    if (config->trace_url && !strstr(config->trace_url, "{trace}"))
        return section_refuse(check, "trace_url", err, "write {trace} where the trace's id goes");
    if (config->public_url) {
        size_t size = strlen(config->public_url);
        while (config->public_url[size - 1] == '/')
            size--;
        config->public_url = arena_copy(check->arena, config->public_url, size);
    }
    return true;
}

const Section root_section = {settings, sizeof(Config), .check = check_root};

static const Setting fixers_settings[] = {
    {SETTING("url", SETTING_HTTP_URL, FixerConfig, url), .required = true,
     .help = "where each letter is posted"},
    {SETTING("timeout", SETTING_DURATION, FixerConfig, timeout_us), .fallback = "10s",
     .least = "1ms", .most = "10m", .help = "how long to wait for each answer"},
    {0},
};

const Section fixers_section = {fixers_settings, sizeof(FixerConfig), .shorthand = true};

const FixerConfig *config_fixer(const Config *config, const char *name)
{
    for (size_t i = 0; i < config->fixers.count; i++)
        if (strcmp(config->fixers.items[i].name, name) == 0)
            return &config->fixers.items[i];
    return NULL;
}

static const Setting keys_settings[] = {
    {SETTING("from", SETTING_TEXT, BusinessKey, field.text), .required = true,
     .help = "`header.NAME`, `label.NAME` or `body./json/pointer`"},
    {0},
};

static bool check_key(const SectionCheck *check, void *item, Error *err)
{
    BusinessKey *key = item;
    return field_parse_definition(check->arena, key->field.text, &check->config->keys, &key->field,
                                  err) ||
           section_blame(check, "from", err);
}

const Section keys_section = {keys_settings, sizeof(BusinessKey), .shorthand = true,
                              .check = check_key};

static const Setting limits_settings[] = {
    {SETTING("request_bytes", SETTING_SIZE, LimitsConfig, request_bytes), .needs_restart = true,
     .fallback = "16MiB", .least = "1KiB", .most = "512MiB", .help = "the largest request"},
    {SETTING("request_letters", SETTING_COUNT, LimitsConfig, request_letters), .fallback = "1000",
     .least = "1", .most = "100000", .help = "the most letters in one request"},
    {SETTING("admission_bytes", SETTING_SIZE, LimitsConfig, admission_bytes), .needs_restart = true,
     .fallback = "32MiB", .least = "1KiB", .most = "64GiB",
     .help = "the memory for letters that wait to be stored"},
    {SETTING("causes_per_origin", SETTING_COUNT, LimitsConfig, causes_per_origin),
     .fallback = "1000", .least = "1", .most = "1000000",
     .help = "the most causes with open letters that one origin has; further letters share an "
             "overflow cause"},
    {SETTING("replays_per_letter", SETTING_COUNT, LimitsConfig, replays_per_letter),
     .fallback = "5", .least = "1", .most = "1000000",
     .help = "the replays of one message after which a plan leaves it out"},
    {SETTING("database_connections", SETTING_COUNT, LimitsConfig, database_connections),
     .needs_restart = true, .fallback = "16", .least = "4", .most = "1000",
     .help = "the most connections that one replica opens to PostgreSQL"},
    {SETTING("connection_age", SETTING_DURATION, LimitsConfig, connection_age_us),
     .needs_restart = true, .fallback = "5m", .most = "7d",
     .help = "when a gRPC client is asked to connect again; 0s is never"},
    {0},
};

const Section limits_section = {limits_settings, .size = sizeof(LimitsConfig)};

static const Setting tls_settings[] = {
    {SETTING("cert_file", SETTING_PATH, TlsConfig, cert_file), .required = true,
     .help = "the server's certificate and its chain, in PEM"},
    {SETTING("key_file", SETTING_PATH, TlsConfig, key_file), .required = true,
     .help = "the certificate's private key, in PEM"},
    {SETTING("client_ca_file", SETTING_PATH, TlsConfig, client_ca_file),
     .help = "the authority that must have signed each gRPC client's certificate"},
    {0},
};

const Section tls_section = {tls_settings, .size = sizeof(TlsConfig)};
