/* letter/body/pulsar/primitive.h: bodies that are one number, boolean or time. */
#pragma once
#include "letter/body/format.h"

extern const BodyFormat pulsar_primitive_format;
/* Its compiled schema; NULL for a type that is no primitive. */
const void *pulsar_primitive_of(PulsarSchemaType type);
