/* broker/pulsar/admin.h: Pulsar's admin API, at the broker's `management` setting. It only reads.
 */
#pragma once
#include "broker/pulsar/settings.h"
#include "json/answer.h"

typedef struct PulsarAdmin PulsarAdmin;

/* Does not connect. It logs in as `settings` say, which must outlive it. */
MUST_USE bool pulsar_admin_new(const char *url, const PulsarSettings *settings, PulsarAdmin **out,
                               Error *err);
void pulsar_admin_free(PulsarAdmin *admin);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PulsarAdmin, pulsar_admin_free)

/* `what` follows the topic in the path: "stats". `*out` is empty when the API answers with nothing.
 * Fails with ERROR_FORBIDDEN, with ERROR_NOT_FOUND, with ERROR_INVALID for another answer that
 * will not change, or with ERROR_UNAVAILABLE. */
MUST_USE bool pulsar_admin_get(PulsarAdmin *admin, const char *topic, const char *what,
                               Arena *arena, JsonValue *out, Error *err);
/* The same, of "tenant/namespace". */
MUST_USE bool pulsar_admin_get_namespace(PulsarAdmin *admin, const char *name, const char *what,
                                         Arena *arena, JsonValue *out, Error *err);
