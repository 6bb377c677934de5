/* access/auth.h: who is calling, and which methods their role may use. */
#pragma once
#include "access/scope.h"
#include "config/live.h"

/* Each is empty when it was not sent. */
typedef struct {
    Bytes authorization;
    Bytes actor;  /* The name that the caller gives itself, in `dlo-actor`. A token's name wins. */
    Bytes source; /* Where the call comes from, as slowdown_source gives it. */
} Credentials;

typedef struct {
    const char *actor; /* For the audit log. A person's name can change, so never compare it. */
    /* The same for all calls of one caller, and for nobody else's: compare this. It is the name of
     * a static token, and the provider's own id for a person who signed on. */
    const char *subject;
    Role role; /* ROLE_ADMIN on a server without tokens. */
    bool has_token;
    const Scope *scope; /* NULL when it is not limited to teams. */
} Caller;

typedef struct Auth Auth; /* Shared by all threads. */
typedef struct Provider Provider;

/* `live` must outlive it. */
Auth *auth_start(LiveConfig *live);
void auth_stop(Auth *auth);
Provider *auth_provider(const Auth *auth);

typedef enum {
    AUTH_NOT_WAITING,
    AUTH_AWAITS_KEYS,    /* Its token names a key that the provider may just have brought in. */
    AUTH_AWAITS_REFUSAL, /* Its source has failed often. */
} AuthWaitReason;

/* Why a call is not answered yet. It starts zeroed. A call waits at most once for each reason. */
typedef struct {
    AuthWaitReason reason;
    int64_t until_us;
    uint64_t fetch; /* The fetch of keys that it asked for; 0 before it has. */
    bool was_counted;
} AuthWait;

/* It never blocks. When it fails and gives `wait` a reason, the failure is not the answer yet: call
 * it again, with the same `wait`, once auth_is_waiting says no. */
MUST_USE bool auth_identify(Auth *auth, const Config *config, Credentials credentials,
                            AuthWait *wait, Arena *arena, Caller *out, Error *err);
/* Ends the wait if it is over. */
bool auth_is_waiting(Auth *auth, AuthWait *wait);
/* For a call that is given up. It does nothing unless the call waits. */
void auth_end_wait(Auth *auth, AuthWait *wait);

/* For a method that needs at least the role `least`. */
bool role_may_call(Role role, Role least);
