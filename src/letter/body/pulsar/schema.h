/* letter/body/pulsar/schema.h: which format reads the bodies of a schema from Pulsar's registry. */
#pragma once
#include "letter/body/schema.h"

/* False where the schema says nothing of the body: plain bytes, or a type that dlo does not know.
 */
bool pulsar_schema_tells_format(const PulsarSchema *schema);
/* Of a string schema, unless it is UTF-8; else NULL. */
const char *pulsar_schema_charset(Arena *arena, const PulsarSchema *schema);
/* Fills a schema that has its `arena` and `source`. */
MUST_USE bool pulsar_schema_compile(Schema *schema, Error *err);
