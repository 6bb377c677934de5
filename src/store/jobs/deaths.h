/* store/jobs/deaths.h: second deaths, counted on the jobs that sent them. */
#pragma once
#include "base/id.h"
#include "letter/letter.h"
#include "store/store.h"

typedef struct {
    Id job;
    Id letter; /* The one that was replayed. */
    Reason reason;
} SecondDeath;

/* Call it in the transaction that stores them, after locking letters and before locking causes.
 * Unknown jobs are ignored. */
MUST_USE bool jobs_count_second_deaths(Db *db, const SecondDeath *deaths, size_t count, Error *err);
