/* api/auth.c: naming the caller. */
#include "api/auth.h"

enum {
    ACTOR_BYTES_MAX = 64
};

bool auth_identify(Auth *auth G_GNUC_UNUSED, Credentials credentials, Call *call,
                   Error *err G_GNUC_UNUSED)
{
    Bytes actor = bytes_slice(credentials.actor, 0, ACTOR_BYTES_MAX);
    call->actor = actor.len > 0 ? bytes_to_text(call->arena, actor) : "anonymous";
    call->role = ROLE_ADMIN;
    return true;
}
