/* support/samples.h: a letter with one of everything, and queries that know some business keys. */
#pragma once
#include "base/clock.h"
#include "letter/query/query.h"

#define SAMPLE_LETTER_ID "019a4912-6d00-7c3e-9f41-5b2e8a7d10c4"
#define SAMPLE_JOB_ID "019a4913-2f80-7b11-8c52-0d7e4a9b6f13"
/* 2026-11-03T12:00:00Z */
#define SAMPLE_NOW_US (1793707200 * SECOND_US)

/* `order` and `price` in the body, the header `tag` and the label `version`. */
BusinessKeys *sample_keys(Arena *arena);
Query *sample_query(Arena *arena, const char *text);
Letter *sample_letter(Arena *arena);
Letter *sample_with_body(Arena *arena, Bytes body);
