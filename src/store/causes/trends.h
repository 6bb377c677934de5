/* store/causes/trends.h: failures over time, from the hourly counters. */
#pragma once
#include "access/scope.h"
#include "base/arena.h"
#include "dlo/v1/trend_service.pb-c.h"
#include "store/store.h"

typedef struct {
    int64_t start_us; /* On the hour. */
    uint32_t hours;   /* In each. */
    uint32_t count;
} Buckets;

/* Fills in the trends of all reasons, and of the causes given. */
MUST_USE bool trends_read(Db *db, Buckets buckets, const int64_t *causes, size_t cause_count,
                          const Scope *scope, Arena *arena, GetTrendsResponse *out, Error *err);
