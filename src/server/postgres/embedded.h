/* server/postgres/embedded.h: a private PostgreSQL, for `dlo serve` without a database URL. */
#pragma once
#include "base/error.h"

typedef struct EmbeddedPostgres EmbeddedPostgres;

/* Creates the store under `data_dir` if it is new, and returns once it accepts connections. From
 * then on it is restarted whenever it dies. It shuts down when the calling thread ends, even by
 * kill -9. Fails with ERROR_CONFLICT if another dlo uses the folder. */
MUST_USE bool embedded_postgres_start(const char *data_dir, EmbeddedPostgres **out, Error *err);

/* For libpq, in this process only. */
const char *embedded_postgres_url(const EmbeddedPostgres *postgres);

/* Disconnects its clients, waits for a clean shutdown and frees it. Accepts NULL. */
void embedded_postgres_stop(EmbeddedPostgres *postgres);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(EmbeddedPostgres, embedded_postgres_stop)
