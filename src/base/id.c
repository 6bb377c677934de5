/* base/id.c: 48 bits of milliseconds, 12 bits of their fraction, and 62 random bits. */
#include "base/id.h"

#include "base/bytes.h"

#include <string.h>
#include <sys/random.h>

enum {
    FRACTIONS = 4096
};
#define LAST_TIME_US ((INT64_C(1) << 48) * 1000 - 1)

Id id_floor(int64_t time_us)
{
    uint64_t time = (uint64_t)CLAMP(time_us, 0, LAST_TIME_US);
    uint64_t fraction = (time % 1000 * FRACTIONS + 999) / 1000;
    /* Without the version, the floor of a millisecond is below any UUID made in it. */
    uint64_t high = GUINT64_TO_BE(time / 1000 << 16 | (fraction > 0 ? 0x7000 | fraction : 0));
    Id id = {0};
    memcpy(id.bytes, &high, sizeof high);
    return id;
}

Id id_new(int64_t time_us)
{
    Id id = id_floor(time_us);
    if (getrandom(id.bytes + 8, 8, 0) != 8)
        g_error("the system gave no random bytes");
    id.bytes[6] |= 0x70;
    id.bytes[8] = (id.bytes[8] & 0x3f) | 0x80;
    return id;
}

Id id_new_after(Id previous, int64_t time_us)
{
    return id_new(MAX(time_us, id_time_us(previous) + 1));
}

Id id_ceiling(void)
{
    Id id;
    memset(id.bytes, 0xff, sizeof id.bytes);
    return id;
}

int64_t id_time_us(Id id)
{
    uint64_t high = 0;
    memcpy(&high, id.bytes, sizeof high);
    high = GUINT64_FROM_BE(high);
    return (int64_t)((high >> 16) * 1000 + high % FRACTIONS * 1000 / FRACTIONS);
}

bool id_is_set(Id id)
{
    return !id_equal(id, (Id){0});
}

int id_order(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(Id));
}

int id_compare(Id a, Id b)
{
    return id_order(&a, &b);
}

bool id_equal(Id a, Id b)
{
    return id_order(&a, &b) == 0;
}

static bool dash_precedes(size_t byte)
{
    return byte == 4 || byte == 6 || byte == 8 || byte == 10;
}

const char *id_format(Arena *arena, Id id)
{
    if (!id_is_set(id))
        return "";
    const char *hex = bytes_to_hex(arena, bytes_of(id.bytes, sizeof id.bytes));
    char *text = arena_alloc(arena, 37, 1);
    for (size_t i = 0, at = 0; i < sizeof id.bytes; i++, at += 2) {
        if (dash_precedes(i))
            text[at++] = '-';
        memcpy(text + at, hex + 2 * i, 2);
    }
    return text;
}

bool id_parse(const char *text, Id *id, Error *err)
{
    Id parsed = {0};
    bool valid = g_uuid_string_is_valid(text);
    for (size_t i = 0, at = 0; valid && i < sizeof parsed.bytes; i++, at += 2) {
        at += dash_precedes(i);
        parsed.bytes[i] =
            (uint8_t)(g_ascii_xdigit_value(text[at]) * 16 + g_ascii_xdigit_value(text[at + 1]));
    }
    if (!valid)
        return error_set(err, ERROR_INVALID,
                         "\"%.64s\" is not an id, which looks like "
                         "019a4912-6d00-7c3e-9f41-5b2e8a7d10c4",
                         text);
    *id = parsed;
    return true;
}

Id id_of(const char *text)
{
    Id id = {0};
    Error err;
    if (*text != '\0' && !id_parse(text, &id, &err))
        g_error("%s", err.message);
    return id;
}
