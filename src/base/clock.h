/* base/clock.h: times and durations, both in microseconds. Times count from 1970 in UTC. */
#pragma once
#include "base/arena.h"
#include "base/error.h"
#include "google/protobuf/timestamp.pb-c.h"

#include <stdint.h>

#define MILLISECOND_US INT64_C(1000)
#define SECOND_US (1000 * MILLISECOND_US)
#define MINUTE_US (60 * SECOND_US)
#define HOUR_US (60 * MINUTE_US)
#define DAY_US (24 * HOUR_US)

int64_t clock_now_us(void);
/* For deadlines and rates: it never jumps, and its zero means nothing. */
int64_t clock_steady_us(void);

/* Within the years 1 to 9999, as protobuf demands. The functions below need such a time. */
bool timestamp_is_valid(const Timestamp *timestamp);
int64_t timestamp_to_us(const Timestamp *timestamp);
/* NULL when the time is outside those years. */
Timestamp *timestamp_new(Arena *arena, int64_t time_us);

/* RFC 3339, to the second. */
char *time_format(Arena *arena, int64_t time_us);
/* RFC 3339, or a date, which means its first moment. Without a zone a time is in UTC. */
MUST_USE bool time_parse(const char *text, int64_t *time_us, Error *err);
/* Such as "90s", "1h30m" or "0.5d". The units are ms, s, m, h, d and w. */
MUST_USE bool duration_parse(const char *text, int64_t *duration_us, Error *err);
/* A time, or a duration back from now. */
MUST_USE bool moment_parse(const char *text, int64_t now_us, int64_t *time_us, Error *err);
/* Rounded down to its two largest units, such as "3m20s". */
char *duration_format(Arena *arena, int64_t duration_us);

/* A calendar month in UTC is a number: 12 * year + month - 1. */
int month_of(int64_t time_us);
int64_t month_start_us(int month);
/* "2026-11" */
char *month_format(Arena *arena, int month);
