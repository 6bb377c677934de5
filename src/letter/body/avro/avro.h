/* letter/body/avro/avro.h: Apache Avro's binary encoding, as a body's format. */
#pragma once
#include "letter/body/format.h"

extern const BodyFormat avro_format;
