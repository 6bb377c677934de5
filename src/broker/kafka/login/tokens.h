/* broker/kafka/login/tokens.h: keeps one librdkafka handle supplied with OAUTHBEARER tokens. */
#pragma once
#include "broker/kafka/library.h"
#include "config/config.h"

typedef struct KafkaLogin KafkaLogin;

/* Gets the first token. `*out` is NULL for a broker that needs none from dlo, and the functions
 * below but for `renew` take that NULL. It borrows nothing. */
MUST_USE bool kafka_login_open(const BrokerConfig *broker, KafkaLogin **out, Error *err);
/* Gives up a request that is under way, so that the handle can be destroyed. */
void kafka_login_stop(KafkaLogin *login);
/* Only once the handle is destroyed. */
void kafka_login_free(KafkaLogin *login);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(KafkaLogin, kafka_login_free)

/* When the first token is half way through its life; never, for NULL. */
int64_t kafka_login_half_life_us(const KafkaLogin *login);
/* For librdkafka's background thread, which asks at once, then after four fifths of each token's
 * life, and 10 seconds after a failure. */
void kafka_login_renew(KafkaLogin *login, rd_kafka_t *handle);
/* False, with the reason, when the last token has expired and no new one could be had. */
MUST_USE bool kafka_login_check(KafkaLogin *login, Error *err);
