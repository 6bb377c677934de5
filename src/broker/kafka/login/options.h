/* broker/kafka/login/options.h: the options of the logins for which dlo gets the tokens itself.
 * librdkafka cannot sign for MSK, and Debian builds it without OAuth. */
#pragma once
#include "config/config.h"
#include "net/oauth.h"

typedef enum {
    LOGIN_BY_LIBRARY, /* None, or one that librdkafka does alone. */
    LOGIN_OAUTH,
    LOGIN_MSK,
} LoginKind;

typedef struct {
    LoginKind kind;
    OauthClient oauth;
    TextList extensions; /* A name, its value, the next name, and so on. */
    const char *region;  /* Of MSK. */
    OptionList rest;     /* The options that are left for librdkafka. */
} LoginOptions;

/* All but `rest` is copied into the arena. It asks no server. */
MUST_USE bool kafka_login_options(Arena *arena, const BrokerConfig *broker, LoginOptions *out,
                                  Error *err);
