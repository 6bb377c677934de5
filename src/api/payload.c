/* api/payload.c: the size limit, and an inflate that a small request cannot blow up. */
#include "api/payload.h"

#include <zlib.h>

enum {
    STEP_BYTES = 32 << 10,
    EITHER_HEADER = MAX_WBITS + 32
};

bool payload_check_size(size_t size, size_t limit, Error *err)
{
    return size <= limit ||
           error_set(err, ERROR_TOO_LARGE,
                     "the request is larger than the limit of %zu bytes (limits.request_bytes)",
                     limit);
}

bool payload_inflate(Bytes compressed, size_t limit, GByteArray *out, Error *err)
{
    z_stream stream = {.next_in = compressed.data, .avail_in = (uInt)compressed.len};
    int status = inflateInit2(&stream, EITHER_HEADER);
    while (status == Z_OK && out->len <= limit) {
        uint8_t step[STEP_BYTES];
        stream.next_out = step;
        stream.avail_out = sizeof step;
        status = inflate(&stream, Z_NO_FLUSH);
        g_byte_array_append(out, step, STEP_BYTES - stream.avail_out);
    }
    inflateEnd(&stream);
    return payload_check_size(out->len, limit, err) &&
           ((status == Z_STREAM_END && stream.avail_in == 0) ||
            error_set(err, ERROR_INVALID, "the request's compression is damaged"));
}
