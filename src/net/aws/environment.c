/* net/aws/environment.c: the variables, in the order in which Amazon's SDKs read them. */
#include "net/aws/environment.h"

#include <string.h>

const char *aws_variable(const char *name)
{
    const char *value = g_getenv(name);
    return value && *value != '\0' ? value : NULL;
}

static const char *variable_or(const char *name, const char *fallback)
{
    const char *value = aws_variable(name);
    return value ? value : fallback;
}

const char *aws_region_or(const char *fallback)
{
    return variable_or("AWS_REGION", variable_or("AWS_DEFAULT_REGION", fallback));
}

const char *aws_endpoint(Arena *arena, const char *service, const char *region,
                         const char *configured)
{
    const char *amazon = arena_printf(arena, "https://%s.%s.amazonaws.com%s", service, region,
                                      g_str_has_prefix(region, "cn-") ? ".cn" : "");
    const char *own = g_str_equal(service, "sts") ? "AWS_ENDPOINT_URL_STS" : "AWS_ENDPOINT_URL_S3";
    const char *url =
        configured ? configured : variable_or(own, variable_or("AWS_ENDPOINT_URL", amazon));
    return arena_copy(arena, url, strlen(url) - (g_str_has_suffix(url, "/") ? 1 : 0));
}
