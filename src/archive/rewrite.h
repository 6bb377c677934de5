/* archive/rewrite.h: writing a month's files anew, without some letters or some words. */
#pragma once
#include "archive/month.h"
#include "store/archive/erasure.h"
#include "store/archive/erasure_quotes.h"

typedef struct {
    IdSet dropped;
    const Censor *censor; /* For the timelines of all other letters; or NULL. */
    /* With a receipt, a file that cannot be read is named there and passed over. */
    RunReceipt *receipt;
} Rewrite;

/* Leaves alone the files in which nothing would change. */
MUST_USE bool month_rewrite(MonthEdit *edit, const Rewrite *rewrite, Error *err);
