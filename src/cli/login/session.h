/* cli/login/session.h: the saved login while a command runs, kept fresh. */
#pragma once
#include "cli/command.h"
#include "cli/login/saved.h"

typedef struct {
    Login login;      /* Its `token` is NULL until it is opened. */
    int64_t retry_us; /* After a renewal that failed: when to try the next. */
} Session;

/* Takes the login that was saved for `server`, if `offer` shows that the same server still answers
 * there. Fails with ERROR_UNAUTHENTICATED, and says what to do. */
MUST_USE bool session_open(Cli *cli, const char *server, bool uses_tls, Bytes offer, Session *out,
                           Error *err);
/* Whether a server with that offer is still the one that the login was made for. */
bool session_fits(const Session *session, Bytes offer);
/* Renews the token when it is due, or was refused. It fails only if no usable token is left. */
MUST_USE bool session_renew(Cli *cli, Session *session, bool was_refused, Error *err);
