/* replay/breaker.h: pauses a job whose letters die again, or whose target overflows. */
#pragma once
#include "replay/ruling.h"
#include "store/jobs.h"

/* Zeroed at first. */
typedef struct {
    uint64_t deaths_examined;
    int64_t overflows_checked_us;
    int64_t overflows_armed_us;
    uint64_t overflows_before;
} Breaker;

MUST_USE bool breaker_check(Breaker *breaker, Db *db, const JobRecord *record, Arena *arena,
                            Ruling *out, Error *err);
