/* letter/body/avro/scalar.h: a JSON scalar, written as an Avro type that has no members. */
#pragma once
#include "letter/body/avro/types.h"

/* The error follows the name of a place: "must be a string". A schema's default has a spelling of
 * its own, which knows no logical types and has a character for each byte. */
MUST_USE bool avro_write_scalar(const AvroType *type, JsonValue json, bool is_default, GString *out,
                                Error *err);
