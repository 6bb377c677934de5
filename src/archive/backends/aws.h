/* archive/backends/aws.h: the region, endpoints and credentials of S3, from the config or the
 * environment. */
#pragma once
#include "config/config.h"

typedef struct {
    const char *key_id;
    const char *secret;
    const char *token; /* Or NULL. */
} AwsCredentials;

/* Keeps temporary credentials until shortly before they expire. Safe from any thread. */
typedef struct AwsKeyring AwsKeyring;
AwsKeyring *aws_keyring_new(const ArchiveConfig *config);
void aws_keyring_free(AwsKeyring *keyring);
/* Those of the config, else of AWS_ACCESS_KEY_ID, else of AWS_WEB_IDENTITY_TOKEN_FILE. */
MUST_USE bool aws_credentials(AwsKeyring *keyring, Arena *arena, AwsCredentials *out, Error *err);

const char *aws_region(const ArchiveConfig *config);
/* `service` is "s3" or "sts". Without a final slash. */
const char *aws_endpoint(Arena *arena, const ArchiveConfig *config, const char *service);
