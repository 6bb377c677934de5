/* api/payload.h: a request's bytes, held to the limit before and after decompression. */
#pragma once
#include "base/bytes.h"
#include "base/error.h"

MUST_USE bool payload_check_size(size_t size, size_t limit, Error *err);
/* gzip or deflate. Stops as soon as the result is past the limit. */
MUST_USE bool payload_inflate(Bytes compressed, size_t limit, GByteArray *out, Error *err);
