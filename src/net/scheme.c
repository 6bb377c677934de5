/* net/scheme.c: g_uri_peek_scheme does the same, but keeps each answer for good. */
#include "net/scheme.h"

#include <glib.h>

char *scheme_of(const char *url)
{
    g_autofree char *scheme = g_uri_parse_scheme(url);
    return scheme ? g_ascii_strdown(scheme, -1) : NULL;
}
