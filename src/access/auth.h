/* access/auth.h: who is calling, and which methods their role may use. */
#pragma once
#include "access/scope.h"

/* Each is empty when it was not sent. */
typedef struct {
    Bytes authorization;
    Bytes actor; /* The name that the caller gives itself, in `dlo-actor`. A token's name wins. */
} Credentials;

typedef struct {
    const char *actor; /* For the audit log. */
    Role role;         /* ROLE_ADMIN on a server without tokens. */
    bool has_token;
    const Scope *scope; /* NULL when it is not limited to teams. */
} Caller;

MUST_USE bool auth_identify(const Config *config, Credentials credentials, Arena *arena,
                            Caller *out, Error *err);
/* For a method that needs at least the role `least`. */
bool role_may_call(Role role, Role least);
