/* net/aws/credentials.h: the one chain of AWS credentials, for S3 and MSK. */
#pragma once
#include "net/aws/sources.h"

/* Keeps temporary credentials, and renews them before they expire. Safe from any thread. */
typedef struct AwsKeyring AwsKeyring;
/* STS is asked in `region`. Once `stopping` is true, a request is given up. It borrows both. */
AwsKeyring *aws_keyring_new(const char *region, atomic_bool *stopping);
void aws_keyring_free(AwsKeyring *keyring);

/* Those of AWS_ACCESS_KEY_ID, else of the web identity, else of the container. Fails with
 * ERROR_UNAVAILABLE when another try may help, and otherwise with ERROR_CONFLICT. */
MUST_USE bool aws_credentials(AwsKeyring *keyring, Arena *arena, AwsCredentials *out, Error *err);
