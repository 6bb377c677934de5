/* net/aws/environment.h: what the usual AWS_* variables say of regions and endpoints. */
#pragma once
#include "base/arena.h"

/* NULL when it is not set, or empty. */
const char *aws_variable(const char *name);
/* AWS_REGION, else AWS_DEFAULT_REGION, else `fallback`. */
const char *aws_region_or(const char *fallback);
/* The URL of "s3" or "sts", without a final slash. `configured`, unless NULL, comes first. */
const char *aws_endpoint(Arena *arena, const char *service, const char *region,
                         const char *configured);
