/* net/scheme.h: the scheme of a URL. */
#pragma once

/* In lower case, or NULL when there is none. The caller frees it. */
char *scheme_of(const char *url);
