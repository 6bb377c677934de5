/* net/aws/msk.h: the token with which Amazon MSK takes an IAM login over OAUTHBEARER. Pure. */
#pragma once
#include "net/aws/sources.h"
#include "net/login_request.h"

/* It expires after 15 minutes, or with the credentials if they expire sooner. */
BearerToken msk_token(Arena *arena, const AwsCredentials *credentials, const char *region,
                      int64_t now_us);
/* The region in the name of an MSK broker; NULL for any other host. */
const char *msk_region_of(Arena *arena, const char *host);
