/* broker/rabbitmq/management/client.h: requests to the management plugin's HTTP API, about one
 * vhost. They only read. No error holds the password. */
#pragma once
#include "broker/rabbitmq/settings.h"
#include "json/answer.h"

typedef struct Management Management;

/* Checks the broker's `management`, without the network. Both must outlive the client. */
MUST_USE bool management_new(const BrokerConfig *broker, const RabbitSettings *settings,
                             Management **out, Error *err);
void management_free(Management *management);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Management, management_free)

/* In these, `kind` is such as "queues", and `columns` names the members that are wanted. */

/* All of a kind, from a list that has pages, and without statistics. An item may come twice. */
MUST_USE bool management_list_pages(Management *management, const char *kind, const char *columns,
                                    Arena *arena, JsonList *out, Error *err);
/* The same from one that has none. ERROR_INVALID when the broker keeps no such list. */
MUST_USE bool management_list(Management *management, const char *kind, const char *columns,
                              Arena *arena, JsonList *out, Error *err);
/* One queue, with statistics that are some seconds old. ERROR_NOT_FOUND when there is none. */
MUST_USE bool management_get_queue(Management *management, const char *queue, const char *columns,
                                   Arena *arena, JsonValue *out, Error *err);
/* Whether its list of consumers has dlo's own, and all others: without the tag monitoring, an
 * account sees only those that logged in with it. */
MUST_USE bool management_sees_consumers(Management *management, bool *own, bool *all, Error *err);
