/* letter/body/protobuf/protobuf.h: Protocol Buffers, as a body's format. */
#pragma once
#include "letter/body/format.h"

extern const BodyFormat protobuf_format;
