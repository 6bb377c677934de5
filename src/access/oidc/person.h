/* access/oidc/person.h: from a token's claims to a caller. Pure. */
#pragma once
#include "access/auth.h"
#include "access/oidc/jwt.h"

/* Safe before the signature is checked, so that another provider's token sets off no fetch. */
MUST_USE bool person_check_issuer(const OidcConfig *oidc, const json_t *claims, Error *err);

/* For claims whose signature is good. It checks issuer, audience and times, and fails with
 * ERROR_FORBIDDEN for a person in none of the config's groups.
 *
 * A person in several has the highest of their roles, and the teams of only those groups that have
 * that role. So no group's role ever applies to another group's teams. */
MUST_USE bool person_identify(const Config *config, const json_t *claims, int64_t now_us,
                              Arena *arena, Caller *out, Error *err);
