/* base/crc32c.c: eight bytes at a time, by tables. */
#include "base/crc32c.h"

#include <pthread.h>

#define POLYNOMIAL UINT32_C(0x82f63b78)

/* steps[n][byte] is what a byte adds when n more follow it. Written once. */
static uint32_t steps[8][256];

static void fill_steps(void)
{
    for (uint32_t byte = 0; byte < 256; byte++) {
        uint32_t crc = byte;
        for (int bit = 1; bit <= 64; bit++) {
            crc = crc >> 1 ^ (crc & 1 ? POLYNOMIAL : 0);
            if (bit % 8 == 0)
                steps[bit / 8 - 1][byte] = crc;
        }
    }
}

uint32_t crc32c_of(Bytes bytes)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, fill_steps);
    uint32_t crc = UINT32_MAX;
    size_t at = 0;
    for (; bytes.len - at >= 8; at += 8) {
        const uint8_t *in = bytes.data + at;
        crc = steps[7][(crc ^ in[0]) & 0xff] ^ steps[6][(crc >> 8 ^ in[1]) & 0xff] ^
              steps[5][(crc >> 16 ^ in[2]) & 0xff] ^ steps[4][crc >> 24 ^ in[3]] ^ steps[3][in[4]] ^
              steps[2][in[5]] ^ steps[1][in[6]] ^ steps[0][in[7]];
    }
    for (; at < bytes.len; at++)
        crc = crc >> 8 ^ steps[0][(crc ^ bytes.data[at]) & 0xff];
    return ~crc;
}
