/* base/crc32c.h: the Castagnoli checksum, which none of dlo's libraries offers. */
#pragma once
#include "base/bytes.h"

uint32_t crc32c_of(Bytes bytes);
