/* base/clock.c: reading the clock, and times and durations as people write them. */
#include "base/clock.h"

#include <inttypes.h>
#include <string.h>
#include <time.h>

#define FIRST_SECOND INT64_C(-62135596800)
#define LAST_SECOND INT64_C(253402300799)
#define LONGEST_US (36500 * DAY_US)

static const struct {
    const char *name;
    int64_t us;
} units[] = {{"w", 7 * DAY_US}, {"d", DAY_US},    {"h", HOUR_US},
             {"m", MINUTE_US},  {"s", SECOND_US}, {"ms", MILLISECOND_US}};

int64_t clock_now_us(void)
{
    return g_get_real_time();
}

int64_t clock_steady_us(void)
{
    return g_get_monotonic_time();
}

bool timestamp_is_valid(const Timestamp *timestamp)
{
    return timestamp->seconds >= FIRST_SECOND && timestamp->seconds <= LAST_SECOND &&
           timestamp->nanos >= 0 && timestamp->nanos < 1000000000;
}

int64_t timestamp_to_us(const Timestamp *timestamp)
{
    return timestamp->seconds * SECOND_US + timestamp->nanos / 1000;
}

static int64_t whole_seconds(int64_t time_us)
{
    return time_us / SECOND_US - (time_us % SECOND_US < 0);
}

Timestamp *timestamp_new(Arena *arena, int64_t time_us)
{
    int64_t seconds = whole_seconds(time_us);
    if (seconds < FIRST_SECOND || seconds > LAST_SECOND)
        return NULL;
    Timestamp *timestamp = ARENA_NEW(arena, Timestamp, 1);
    timestamp__init(timestamp);
    timestamp->seconds = seconds;
    timestamp->nanos = (int32_t)(time_us - seconds * SECOND_US) * 1000;
    return timestamp;
}

static struct tm calendar_of(int64_t time_us)
{
    time_t seconds = whole_seconds(time_us);
    struct tm calendar;
    gmtime_r(&seconds, &calendar);
    return calendar;
}

char *time_format(Arena *arena, int64_t time_us)
{
    struct tm at = calendar_of(time_us);
    return arena_printf(arena, "%04d-%02d-%02dT%02d:%02d:%02dZ", at.tm_year + 1900, at.tm_mon + 1,
                        at.tm_mday, at.tm_hour, at.tm_min, at.tm_sec);
}

bool time_parse(const char *text, int64_t *time_us, Error *err)
{
    enum {
        DATE = sizeof "2026-11-01" - 1,
        MINUTES = sizeof "2026-11-01T10:00" - 1
    };
    g_autoptr(GString) full = g_string_ascii_up(g_string_new(text));
    if (full->len == DATE)
        g_string_append(full, "T00:00:00");
    if (full->len >= MINUTES && full->str[MINUTES - 3] == ':' && full->str[MINUTES] != ':')
        g_string_insert(full, MINUTES, ":00");

    g_autoptr(GTimeZone) utc = g_time_zone_new_utc();
    g_autoptr(GDateTime) time = g_date_time_new_from_iso8601(full->str, utc);
    if (!time)
        return error_set(err, ERROR_INVALID,
                         "\"%.64s\" is not a time: write 2026-11-01 or 2026-11-01T10:00:00Z", text);
    *time_us = g_date_time_to_unix(time) * SECOND_US + g_date_time_get_microsecond(time);
    return true;
}

/* Adds one number with its unit to `total_us`, and moves `text` past them. */
static bool add_amount(const char **text, double *total_us)
{
    size_t digits = strspn(*text, "0123456789.");
    g_autofree char *number = g_strndup(*text, digits);
    char *end = NULL;
    double amount = g_ascii_strtod(number, &end);
    if (digits == 0 || *end != '\0')
        return false;
    const char *unit = *text + digits;
    size_t letters = strcspn(unit, "0123456789.");
    for (size_t i = 0; i < G_N_ELEMENTS(units); i++) {
        if (letters == strlen(units[i].name) &&
            g_ascii_strncasecmp(unit, units[i].name, letters) == 0) {
            *total_us += amount * (double)units[i].us;
            *text = unit + letters;
            return true;
        }
    }
    return false;
}

bool duration_parse(const char *text, int64_t *duration_us, Error *err)
{
    double total_us = 0;
    const char *rest = strcmp(text, "0") == 0 ? "0s" : text;
    do {
        if (!add_amount(&rest, &total_us))
            return error_set(err, ERROR_INVALID,
                             "\"%.64s\" is not a duration: write 500ms, 30s, 5m, 2h, 7d or 1h30m",
                             text);
    } while (*rest != '\0');
    if (total_us > (double)LONGEST_US)
        return error_set(err, ERROR_INVALID, "\"%.64s\" is longer than 100 years", text);
    *duration_us = (int64_t)(total_us + 0.5);
    return true;
}

bool moment_parse(const char *text, int64_t now_us, int64_t *time_us, Error *err)
{
    int64_t ago_us = 0;
    if (duration_parse(text, &ago_us, err)) {
        *time_us = now_us - ago_us;
        return true;
    }
    return time_parse(text, time_us, err) ||
           error_set(err, ERROR_INVALID,
                     "\"%.64s\" is not a duration or a time: write 2h, 2026-11-01 or "
                     "2026-11-01T10:00:00Z",
                     text);
}

char *duration_format(Arena *arena, int64_t duration_us)
{
    /* Weeks are read but not written, and milliseconds only stand alone. */
    for (size_t i = 1; i + 1 < G_N_ELEMENTS(units); i++) {
        int64_t large = duration_us / units[i].us;
        int64_t small = duration_us % units[i].us / units[i + 1].us;
        if (large > 0 && (small == 0 || units[i].us == SECOND_US))
            return arena_printf(arena, "%" PRId64 "%s", large, units[i].name);
        if (large > 0)
            return arena_printf(arena, "%" PRId64 "%s%" PRId64 "%s", large, units[i].name, small,
                                units[i + 1].name);
    }
    if (duration_us < MILLISECOND_US)
        return arena_strdup(arena, "0s");
    return arena_printf(arena, "%" PRId64 "ms", duration_us / MILLISECOND_US);
}

int month_of(int64_t time_us)
{
    struct tm at = calendar_of(time_us);
    return 12 * (at.tm_year + 1900) + at.tm_mon;
}

int64_t month_start_us(int month)
{
    struct tm start = {.tm_year = month / 12 - 1900, .tm_mon = month % 12, .tm_mday = 1};
    return timegm(&start) * SECOND_US;
}

char *month_format(Arena *arena, int month)
{
    return arena_printf(arena, "%04d-%02d", month / 12, month % 12 + 1);
}
