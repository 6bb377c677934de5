/* config/config.h: every setting, as plain structs that never change once loaded. */
#pragma once
#include "base/arena.h"
#include "base/error.h"
#include "config/access.h"
#include "config/archive.h"
#include "config/dialects.h"
#include "config/watch.h"
#include "job/approval.h"
#include "letter/cause/grouping.h"
#include "letter/field.h"

#include <stdint.h>

typedef struct {
    const char *from;   /* A queue, a topic, or a pattern where the broker has them. */
    const char *origin; /* Overrides what the headers say; NULL when not set. */
    /* `origin` was made from the queue's name by a pattern, so nobody chose it for this queue. */
    bool origin_is_guess;
    /* `from` has a `*`, and dlo itself looks for the queues that it stands for. */
    bool is_pattern;
    const char *pattern; /* For a queue that was found: the pattern that it matches. Else NULL. */
} DrainConfig;

typedef struct {
    const char *name;
    const char *url;        /* It may hold a password. */
    const char *management; /* The same, of RabbitMQ's or Pulsar's HTTP API. NULL when not set. */
    OptionList options;
    struct {
        DrainConfig *items;
        size_t count;
    } drains;
    TextList replay_to; /* Patterns; empty allows any target. */
    TextList strip_headers;
    DialectList dialects; /* The config's own; the built-in ones come after them. */
    const char *place; /* Such as "dlo.yaml:4: brokers.rabbit", to put before a driver's refusal. */
} BrokerConfig;

typedef struct {
    const char *name;
    const char *url;
    int64_t timeout_us;
} FixerConfig;

typedef struct {
    const char *match;
    const char *to;
    const char *broker; /* NULL: the letter's own. */
    const Query *query;
} RedirectConfig;

typedef struct {
    const char *match;
    int64_t after_us;
    const Query *query;
} RetentionConfig;

/* Either both of the first two are set, or all are NULL. */
typedef struct {
    const char *cert_file;
    const char *key_file;
    const char *client_ca_file;
} TlsConfig;

typedef struct {
    int64_t request_bytes;
    int64_t request_letters;
    int64_t admission_bytes;
    int64_t causes_per_origin;
    int64_t replays_per_letter;
    int64_t database_connections;
    int64_t connection_age_us; /* 0: for ever. */
} LimitsConfig;

/* The bits of Config.roles: the work that one replica does. */
enum {
    SERVE_API = 1 << 0,
    SERVE_DRAIN = 1 << 1,
    SERVE_REPLAY = 1 << 2,
    SERVE_HOUSEKEEPING = 1 << 3,
};

typedef struct {
    const char *database; /* NULL: run PostgreSQL in `data_dir`. It may hold a password. */
    const char *data_dir;
    const char *grpc;
    const char *http;
    unsigned roles;
    const char *public_url; /* Without a final slash; NULL when not set. */
    const char *trace_url;  /* Holds "{trace}"; NULL when not set. */
    struct {
        TokenConfig *items;
        size_t count;
    } tokens;
    OidcConfig oidc;
    TeamList teams;
    MaskList masks;
    TlsConfig tls;
    bool allow_anonymous;
    TextList http_hosts;
    struct {
        BrokerConfig *items;
        size_t count;
    } brokers;
    DialectList dialects;
    BusinessKeys keys;
    Decoders decoders;
    struct {
        FixerConfig *items;
        size_t count;
    } fixers;
    Grouping grouping;
    struct {
        RedirectConfig *items;
        size_t count;
    } redirects;
    struct {
        RetentionConfig *items;
        size_t count;
    } retention;
    RuleList rules;
    AlertList alerts;
    NotifierList notifiers;
    ArchiveConfig archive;
    ApprovalPolicy approval;
    LimitsConfig limits;
    int64_t dedupe_window_us;
    int64_t pairing_window_us;
    int64_t plan_lifetime_us;
} Config;

/* Flags win over the DLO_* variables in `environment`, and those over the file. With a NULL `path`
 * the file is the one that DLO_CONFIG names, if any. `flags` are named as the file's keys are, such
 * as "data_dir" or "tls.cert_file"; a NULL value is not set. Everything points into `arena`. */
MUST_USE bool config_load(Arena *arena, const char *path, OptionList flags, char **environment,
                          Config **out, Error *err);

/* With neither tokens nor single sign-on, every caller is an admin. */
bool config_is_anonymous(const Config *config);

/* Each gives NULL when nothing has that name. */
const BrokerConfig *config_broker(const Config *config, const char *name);
/* The drain that has that name; or else one made for that queue from the first pattern that it
 * matches, with its origin filled in. */
const DrainConfig *config_drain(Arena *arena, const BrokerConfig *broker, const char *name);
const FixerConfig *config_fixer(const Config *config, const char *name);
const char *option_value(OptionList options, const char *name);
