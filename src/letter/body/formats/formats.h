/* letter/body/formats/formats.h: the formats that need no schema. */
#pragma once
#include "letter/body/format.h"

extern const BodyFormat cbor_format, jms_map_format, msgpack_format;
