/* search/explain/serials.c: telling them by their names, their size and their order. */
#include "search/explain/serials.h"

#include "base/clock.h"
#include "broker/dialects/pick.h"

#include <string.h>

#define RECENT_US (366 * DAY_US)
/* A time outside these years, such as a zero one, may well be the bug. */
#define YEAR_2002_US (INT64_C(1009843200) * SECOND_US)
#define YEAR_2100_US (INT64_C(4102444800) * SECOND_US)
#define NEARLY_ALL 0.95
enum {
    /* Of seconds since 1970, and of long ids. */
    LONG_DIGITS = 10,
    DISTINCT_MIN = 8
};

static const char *const time_words[] = {"at", "time", "timestamp", "ts", "date", "epoch", NULL};
static const char *const id_words[] = {"id",  "ids",      "no",     "nr",  "number",
                                       "seq", "sequence", "offset", "ref", NULL};
static const char *const quantity_words[] = {
    "amount", "price", "total",  "sum",    "cost",     "fee", "balance", "cents",
    "count",  "size",  "length", "weight", "quantity", "qty", "bytes",   NULL};

/* In lower case. Words are parted by signs, or as in orderId. */
static bool name_has_word(const char *name, const char *const *words, bool only_last)
{
    for (size_t end = strlen(name), start = end; end > 0; end = start) {
        while (end > 0 && !g_ascii_isalpha(name[end - 1]))
            end--;
        for (start = end; start > 0 && g_ascii_isalpha(name[start - 1]); start--)
            if (start < end && g_ascii_isupper(name[start]) && g_ascii_islower(name[start - 1]))
                break;
        g_autofree char *word = g_ascii_strdown(name + start, (gssize)(end - start));
        if (g_strv_contains(words, word))
            return true;
        if (only_last)
            break;
    }
    return false;
}

bool serial_is_timestamp(const Topic *topic, Bytes value, int64_t failed_us)
{
    int64_t time_us = 0;
    if (!dialect_parse_time(value, &time_us) || time_us < YEAR_2002_US || time_us > YEAR_2100_US)
        return false;
    /* A date alone, such as the 29th of February, is a value like any other. */
    if (bytes_contain(value, BYTES("-")))
        return bytes_contain(value, BYTES(":"));
    return name_has_word(topic->place, time_words, true) ||
           (ABS(time_us - failed_us) < RECENT_US && !name_has_word(topic->place, id_words, true) &&
            !serial_is_quantity(topic));
}

bool serial_by_name(const Topic *topic)
{
    return name_has_word(topic->place, id_words, true) ||
           name_has_word(topic->place, time_words, true);
}

bool serial_is_quantity(const Topic *topic)
{
    return name_has_word(topic->place, quantity_words, false);
}

static size_t count_distinct(const Reading *readings, size_t count)
{
    size_t distinct = 1;
    for (size_t i = 1; i < count; i++)
        distinct += number_compare(&readings[i - 1].number, &readings[i].number) != 0;
    return distinct;
}

static bool is_integer(const Reading *reading)
{
    return !bytes_contain(reading->text, BYTES("."));
}

static double rough_value(const Reading *reading)
{
    g_autofree char *text = g_strndup((const char *)reading->text.data, reading->text.len);
    return g_ascii_strtod(text, NULL);
}

bool serial_grows_with_time(const Facts *facts, const Reading *readings, size_t count)
{
    g_autofree int64_t *times = g_new(int64_t, count);
    size_t pairs = 0;
    size_t in_order = 0;
    for (Side side = 0; side < SIDES; side++) {
        size_t size = 0;
        for (size_t i = 0; i < count; i++)
            if (letter_set_has(&facts->sides[side], readings[i].letter))
                times[size++] = facts->times[readings[i].letter].received_us;
        for (size_t lag = size / 4 + 1, i = lag; i < size; i++, pairs++)
            in_order += times[i] > times[i - lag];
    }
    return (double)in_order >= NEARLY_ALL * (double)pairs &&
           count_distinct(readings, count) >= DISTINCT_MIN;
}

bool serial_by_numbers(const Topic *topic, const Reading *readings, size_t count)
{
    if (topic->kind == TOPIC_KEY || readings[count / 2].number.exponent >= LONG_DIGITS)
        return true;
    if ((double)count_distinct(readings, count) < NEARLY_ALL * (double)count)
        return false;
    size_t neighbours = 0;
    for (const Reading *reading = readings + 1; reading < readings + count; reading++)
        neighbours += is_integer(reading) && rough_value(reading) - rough_value(reading - 1) <= 2;
    return 2 * neighbours >= count;
}
