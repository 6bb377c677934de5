/* net/aws/sources.h: the services that give out temporary AWS credentials. */
#pragma once
#include "base/arena.h"
#include "base/error.h"

#include <stdatomic.h>
#include <stdint.h>

typedef struct {
    const char *key_id;
    const char *secret;
    const char *token;  /* NULL only for credentials that are not temporary. */
    int64_t expires_us; /* INT64_MAX when no end is known. */
} AwsCredentials;

/* Asking fails with ERROR_UNAVAILABLE when another try may help, else with ERROR_CONFLICT. */

/* STS trades the token in AWS_WEB_IDENTITY_TOKEN_FILE. */
bool aws_has_web_identity(void);
MUST_USE bool aws_ask_sts(const char *region, atomic_bool *stopping, Arena *arena,
                          AwsCredentials *out, Error *err);

/* The agent of ECS or EKS Pod Identity, which AWS_CONTAINER_CREDENTIALS_* name. */
bool aws_has_container(void);
MUST_USE bool aws_ask_container(atomic_bool *stopping, Arena *arena, AwsCredentials *out,
                                Error *err);
/* Where the agent is, given the values of _RELATIVE_URI and _FULL_URI, of which one may be NULL.
 * Without TLS it must be on this machine or at an address of those two agents. Pure. */
MUST_USE bool aws_container_url(Arena *arena, const char *relative, const char *full,
                                const char **out, Error *err);
