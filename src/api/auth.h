/* api/auth.h: who is calling. */
#pragma once
#include "api/call.h"

typedef struct Auth Auth;

/* Each is empty when it was not sent. */
typedef struct {
    Bytes authorization;
    Bytes actor; /* The name that the caller gives itself, in `dlo-actor`. */
} Credentials;

/* Sets the call's actor and role. */
MUST_USE bool auth_identify(Auth *auth, Credentials credentials, Call *call, Error *err);
