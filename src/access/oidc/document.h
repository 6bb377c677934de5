/* access/oidc/document.h: the JSON objects of OpenID Connect. Texts point into their object. */
#pragma once
#include "base/bytes.h"

#include <jansson.h>

enum {
    DOCUMENT_BYTES_MAX = 256 << 10
};

/* NULL unless it is one object, with no name twice and no NUL in a text: two programs could read
 * those differently. The caller releases it. */
json_t *document_parse(Bytes json);
/* NULL unless the member is a text that is not empty. */
const char *document_text(const json_t *object, const char *name);
/* Whether it is that text, or a list that has it. */
bool document_lists(const json_t *value, const char *text);
/* On one line, in ASCII. */
const char *document_format(Arena *arena, const json_t *object);
/* Another program's text for a message: cut short, with `?` for all but printable ASCII. */
const char *document_quote(Arena *arena, const char *text);
