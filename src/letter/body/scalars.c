/* letter/body/scalars.c: exact numbers by their digits, and times by the calendar. */
#include "letter/body/scalars.h"

#include "base/number.h"
#include "json/encode.h"

#include <inttypes.h>
#include <math.h>
#include <openssl/bn.h>
#include <string.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(BIGNUM, BN_free)

enum {
    /* Any integer of so many digits fits in DECIMAL_BYTES_MAX. */
    DECIMAL_DIGITS_MAX = 1232,
    /* A decimal with a greater scale is written with an exponent. */
    PLAIN_SCALE_MAX = 100,
    /* The longest double, written out exactly. */
    REAL_DIGITS_MAX = 767,
    /* As GDate counts days, from the year 1. */
    DAY_OF_1970 = 719163,
    DAY_OF_10000 = 3652060,
};

static const struct {
    bool has_date;
    bool has_clock;
    bool has_zone;
    const char *example;
} forms[] = {
    [TIME_INSTANT] = {true, true, true, "a time such as 2026-11-01T10:00:00Z"},
    [TIME_LOCAL] = {true, true, false, "a time without a zone, such as 2026-11-01T10:00:00"},
    [TIME_DATE] = {true, false, false, "a date such as 2026-11-01"},
    [TIME_OF_DAY] = {false, true, false, "a time of day such as 10:00:00"},
};

/* In two's complement. */
static void negate(uint8_t *bytes, size_t size)
{
    unsigned carry = 1;
    while (size-- > 0) {
        carry += (uint8_t)~bytes[size];
        bytes[size] = (uint8_t)carry;
        carry >>= 8;
    }
}

static Bytes without_sign_padding(Bytes integer)
{
    while (integer.len > 1 && integer.data[0] == (integer.data[1] & 0x80 ? 0xff : 0))
        integer = bytes_slice(integer, 1, integer.len);
    return integer;
}

/* Writes `number` so that it ends before `end`, in `width` digits or more. Gives its start. */
static char *prepend_digits(char *end, uint64_t number, int width)
{
    for (; number > 0 || width > 0; number /= 10, width--)
        *--end = (char)('0' + number % 10);
    return end;
}

static char *prepend_magnitude(char *end, Bytes magnitude)
{
    if (magnitude.len <= sizeof(uint64_t)) {
        uint64_t small = 0;
        for (size_t i = 0; i < magnitude.len; i++)
            small = small << 8 | magnitude.data[i];
        return prepend_digits(end, small, 1);
    }
    g_autoptr(BIGNUM) large = BN_bin2bn(magnitude.data, (int)magnitude.len, NULL);
    char *digits = large ? BN_bn2dec(large) : NULL;
    g_assert(digits);
    size_t count = strlen(digits);
    memcpy(end - count, digits, count);
    OPENSSL_free(digits);
    return end - count;
}

/* Puts a point before the last `scale` digits. Gives the new start. */
static char *insert_point(char *start, char *end, int32_t scale)
{
    while (end - start <= scale)
        *--start = '0';
    memmove(start - 1, start, (size_t)(end - scale - start));
    end[-scale - 1] = '.';
    return start - 1;
}

bool body_put_decimal(BodyWriter *out, Bytes unscaled, int32_t scale)
{
    unscaled = without_sign_padding(unscaled);
    if (unscaled.len > DECIMAL_BYTES_MAX)
        return error_set(out->err, ERROR_TOO_LARGE,
                         "it has a number longer than the limit of %d bytes", DECIMAL_BYTES_MAX);
    uint8_t magnitude[DECIMAL_BYTES_MAX];
    bool is_negative = unscaled.len > 0 && unscaled.data[0] & 0x80;
    if (is_negative) {
        unscaled.data = memcpy(magnitude, unscaled.data, unscaled.len);
        negate(magnitude, unscaled.len);
    }

    char text[3 * DECIMAL_BYTES_MAX];
    char *end = text + sizeof text - sizeof "e-2147483647";
    char *start = prepend_magnitude(end, unscaled);
    if (scale < 0 || scale > PLAIN_SCALE_MAX)
        end += g_snprintf(end, (gulong)(text + sizeof text - end), "e%" PRId64, -(int64_t)scale);
    else if (scale > 0)
        start = insert_point(start, end, scale);
    if (is_negative)
        *--start = '-';
    return body_put_json(out, bytes_of(start, (size_t)(end - start)));
}

bool time_fits_form(BodyTime time, TimeForm form)
{
    if (!forms[form].has_date)
        return time.seconds >= 0 && time.seconds < DAY_S;
    return time.seconds >= (int64_t)(1 - DAY_OF_1970) * DAY_S &&
           time.seconds < (int64_t)(DAY_OF_10000 - DAY_OF_1970) * DAY_S;
}

static char *prepend_part(char *end, char separator, uint64_t number, int width)
{
    char *start = prepend_digits(end, number, width);
    *--start = separator;
    return start;
}

static char *prepend_fraction(char *end, uint32_t nanos)
{
    int width = 9;
    for (; width > 0 && nanos % 1000 == 0; width -= 3)
        nanos /= 1000;
    return width > 0 ? prepend_part(end, '.', nanos, width) : end;
}

static bool put_seconds(BodyWriter *out, BodyTime time)
{
    char text[sizeof "-9223372036854775808.000000000"];
    char *end = text + sizeof text;
    bool is_negative = time.seconds < 0;
    bool borrows = is_negative && time.nanos > 0;
    char *start = prepend_fraction(end, borrows ? SECOND_NS - time.nanos : time.nanos);
    uint64_t whole = (uint64_t)time.seconds;
    start = is_negative ? prepend_part(start, '-', -whole - borrows, 1)
                        : prepend_digits(start, whole, 1);
    return body_put_json(out, bytes_of(start, (size_t)(end - start)));
}

bool body_put_time(BodyWriter *out, BodyTime time, TimeForm form)
{
    g_assert(time.nanos < SECOND_NS);
    if (!time_fits_form(time, form))
        return put_seconds(out, time);
    uint64_t seconds = (uint64_t)(time.seconds + (int64_t)DAY_OF_1970 * DAY_S);
    char text[sizeof "\"2026-11-01T10:00:00.000000000Z\""];
    char *end = text + sizeof text;
    char *start = end;
    *--start = '"';
    if (forms[form].has_zone)
        *--start = 'Z';
    if (forms[form].has_clock) {
        start = prepend_fraction(start, time.nanos);
        start = prepend_part(start, ':', seconds % 60, 2);
        start = prepend_part(start, ':', seconds / 60 % 60, 2);
        start = prepend_part(start, forms[form].has_date ? 'T' : '"', seconds % DAY_S / 3600, 2);
    }
    if (forms[form].has_date) {
        GDate date = {0};
        g_date_set_julian(&date, (guint32)(seconds / DAY_S));
        start = prepend_part(start, '-', g_date_get_day(&date), 2);
        start = prepend_part(start, '-', g_date_get_month(&date), 2);
        start = prepend_part(start, '"', g_date_get_year(&date), 4);
    }
    return body_put_json(out, bytes_of(start, (size_t)(end - start)));
}

static bool is_string(JsonValue json)
{
    return json.data[0] == '"';
}

/* `json` may be the lone bracket that stands for a container. */
static Bytes text_of(Arena *arena, JsonValue json)
{
    return is_string(json) ? json_text(arena, json) : json;
}

static int64_t count_digits(const ExactNumber *number)
{
    return (int64_t)number->digits.len - bytes_contain(number->digits, BYTES("."));
}

static bool is_whole(const ExactNumber *number)
{
    return number->digits.len == 0 || number->exponent >= count_digits(number);
}

/* The digits of a whole number, without its sign. NULL when there are more than `max`. */
static char *whole_digits(Arena *arena, const ExactNumber *number, int64_t max)
{
    if (number->digits.len == 0)
        return arena_strdup(arena, "0");
    if (number->exponent > max)
        return NULL;
    char *digits = arena_alloc(arena, (size_t)number->exponent + 1, 1);
    memset(digits, '0', (size_t)number->exponent);
    for (size_t i = 0, count = 0; i < number->digits.len; i++)
        if (number->digits.data[i] != '.')
            digits[count++] = (char)number->digits.data[i];
    return digits;
}

static bool parse_integer(JsonValue json, bool *is_negative, uint64_t *magnitude)
{
    g_autoptr(Arena) arena = arena_new();
    ExactNumber number;
    if (!number_parse(text_of(arena, json), &number) || !is_whole(&number))
        return false;
    const char *digits = whole_digits(arena, &number, DECIMAL_DIGITS_MAX);
    *is_negative = number.negative && number.digits.len > 0;
    return digits && g_ascii_string_to_unsigned(digits, 10, 0, UINT64_MAX, magnitude, NULL);
}

bool scalar_to_int(JsonValue json, int64_t min, int64_t max, int64_t *out, Error *err)
{
    bool is_negative = false;
    uint64_t magnitude = 0;
    bool fits = parse_integer(json, &is_negative, &magnitude) &&
                magnitude <= (uint64_t)INT64_MAX + is_negative;
    int64_t value = (int64_t)(is_negative ? -magnitude : magnitude);
    if (!fits || value < min || value > max)
        return error_set(err, ERROR_INVALID, "must be a whole number from %" PRId64 " to %" PRId64,
                         min, max);
    *out = value;
    return true;
}

bool scalar_to_uint(JsonValue json, uint64_t max, uint64_t *out, Error *err)
{
    bool is_negative = false;
    uint64_t magnitude = 0;
    if (!parse_integer(json, &is_negative, &magnitude) || is_negative || magnitude > max)
        return error_set(err, ERROR_INVALID, "must be a whole number from 0 to %" PRIu64, max);
    *out = magnitude;
    return true;
}

/* Whether `value`, to as many digits as `number` has, is that number. */
static bool keeps_digits(Arena *arena, double value, const ExactNumber *number)
{
    int64_t count = count_digits(number);
    if (count > REAL_DIGITS_MAX)
        return false;
    const char *text = arena_printf(arena, "%.*g", (int)count, value);
    ExactNumber kept;
    return number_parse(bytes_of_string(text), &kept) && number_compare(&kept, number) == 0;
}

static bool parse_real(JsonValue json, bool is_float, double *out, Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    Bytes text = bytes_copy(arena, text_of(arena, json));
    ExactNumber number;
    bool is_finite = number_parse(text, &number);
    if (!is_finite && !bytes_is(text, "NaN") && !bytes_is(text, "Infinity") &&
        !bytes_is(text, "-Infinity"))
        return error_set(err, ERROR_INVALID, "must be a number");
    double value = is_float ? strtof((char *)text.data, NULL) : strtod((char *)text.data, NULL);
    if (is_finite && !keeps_digits(arena, value, &number))
        return error_set(err, ERROR_INVALID, "must be a number that a %s holds without rounding",
                         is_float ? "float" : "double");
    *out = value;
    return true;
}

bool scalar_to_double(JsonValue json, double *out, Error *err)
{
    return parse_real(json, false, out, err);
}

bool scalar_to_float(JsonValue json, float *out, Error *err)
{
    double value = 0;
    if (!parse_real(json, true, &value, err))
        return false;
    *out = (float)value;
    return true;
}

bool scalar_to_decimal(Arena *arena, JsonValue json, int32_t scale, int32_t precision,
                       Bytes *unscaled, Error *err)
{
    ExactNumber number;
    if (!number_parse(text_of(arena, json), &number))
        return error_set(err, ERROR_INVALID, "must be a number");
    number.exponent += scale;
    if (!is_whole(&number) && scale < 0)
        return error_set(err, ERROR_INVALID, "must be a multiple of 1e%" PRId64, -(int64_t)scale);
    if (!is_whole(&number))
        return error_set(err, ERROR_INVALID, "must have at most %d decimal places", scale);
    int64_t digits_max = precision > 0 ? MIN(precision, DECIMAL_DIGITS_MAX) : DECIMAL_DIGITS_MAX;
    const char *digits = whole_digits(arena, &number, digits_max);
    if (!digits)
        return error_set(err, ERROR_INVALID,
                         "must have at most %" PRId64 " digits before the point",
                         digits_max - scale);

    g_autoptr(BIGNUM) magnitude = NULL;
    BN_dec2bn(&magnitude, digits);
    g_assert(magnitude);
    size_t size = (size_t)BN_num_bytes(magnitude) + 1;
    uint8_t *bytes = arena_alloc(arena, size, 1);
    BN_bn2bin(magnitude, bytes + 1);
    if (number.negative)
        negate(bytes, size);
    *unscaled = without_sign_padding(bytes_of(bytes, size));
    return true;
}

static bool take_one_of(const char **at, const char *characters)
{
    bool found = **at != '\0' && strchr(characters, **at);
    *at += found;
    return found;
}

static bool take_number(const char **at, int width, int max, int *number)
{
    for (*number = 0; width > 0 && g_ascii_isdigit(**at); width--)
        *number = *number * 10 + *(*at)++ - '0';
    return width == 0 && *number <= max;
}

static bool take_date(const char **at, BodyTime *time)
{
    int year = 0;
    int month = 0;
    int day = 0;
    if (!take_number(at, 4, 9999, &year) || !take_one_of(at, "-") ||
        !take_number(at, 2, 12, &month) || !take_one_of(at, "-") || !take_number(at, 2, 31, &day) ||
        !g_date_valid_dmy((GDateDay)day, (GDateMonth)month, (GDateYear)year))
        return false;
    GDate date = {0};
    g_date_set_dmy(&date, (GDateDay)day, (GDateMonth)month, (GDateYear)year);
    time->seconds = ((int64_t)g_date_get_julian(&date) - DAY_OF_1970) * DAY_S;
    return true;
}

/* Adds HH:MM to the time, or takes it away when `sign` is -1. */
static bool take_hours_and_minutes(const char **at, int64_t sign, BodyTime *time)
{
    int hours = 0;
    int minutes = 0;
    bool taken =
        take_number(at, 2, 23, &hours) && take_one_of(at, ":") && take_number(at, 2, 59, &minutes);
    time->seconds += sign * (hours * 3600 + minutes * 60);
    return taken;
}

static bool take_clock(const char **at, BodyTime *time)
{
    int seconds = 0;
    if (!take_hours_and_minutes(at, 1, time) || !take_one_of(at, ":") ||
        !take_number(at, 2, 59, &seconds))
        return false;
    time->seconds += seconds;
    if (!take_one_of(at, "."))
        return true;
    const char *start = *at;
    for (uint32_t unit = SECOND_NS / 10; g_ascii_isdigit(**at) && (unit > 0 || **at == '0');
         unit /= 10)
        time->nanos += unit * (uint32_t)(*(*at)++ - '0');
    return *at > start;
}

static bool take_zone(const char **at, BodyTime *time)
{
    int64_t sign = **at == '+' ? -1 : 1;
    return take_one_of(at, "Zz") ||
           (take_one_of(at, "+-") && take_hours_and_minutes(at, sign, time));
}

static bool take_time(const char **at, TimeForm form, BodyTime *time)
{
    bool has_date = forms[form].has_date;
    bool has_clock = forms[form].has_clock;
    return (!has_date || take_date(at, time)) &&
           (!has_date || !has_clock || take_one_of(at, "Tt ")) &&
           (!has_clock || take_clock(at, time)) && (!forms[form].has_zone || take_zone(at, time));
}

bool scalar_to_time(JsonValue json, TimeForm form, BodyTime *out, Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    Bytes text = bytes_copy(arena, text_of(arena, json));
    const char *at = (const char *)text.data;
    BodyTime time = {0};
    if (!take_time(&at, form, &time) || at != (const char *)text.data + text.len ||
        !time_fits_form(time, form))
        return error_set(err, ERROR_INVALID, "must be %s", forms[form].example);
    *out = time;
    return true;
}

bool scalar_to_text(Arena *arena, JsonValue json, Bytes *out, Error *err)
{
    if (!is_string(json))
        return error_set(err, ERROR_INVALID, "must be a string");
    Bytes text = json_text(arena, json);
    if (!bytes_are_utf8(text))
        return error_set(err, ERROR_INVALID, "must be a string without half a surrogate pair");
    *out = text;
    return true;
}

bool scalar_to_binary(Arena *arena, JsonValue json, Bytes *out, Error *err)
{
    return (is_string(json) && base64_decode(arena, json_text(arena, json), out)) ||
           error_set(err, ERROR_INVALID, "must be a string in base64");
}
