/* store/archive/receipt.h: what a run that completes erasures has cleared, and what it has not. */
#pragma once
#include "base/arena.h"
#include "dlo/v1/archive_service.pb-c.h"

#include <stdbool.h>

#define LEFT_FILE "file"
#define LEFT_ARCHIVE "archive"
#define LEFT_JOB "job"
#define LEFT_LETTER "letter"

typedef struct {
    Arena *arena;
    ErasureReceipt *fields; /* NULL until it is opened. */
} RunReceipt;

void receipt_open(RunReceipt *receipt);
/* Does nothing for a count of 0. */
void receipt_add_cleared(RunReceipt *receipt, const char *place, uint64_t count);
/* Each name is listed once. Of very many, the last entry says that there are more. */
void receipt_add_left(RunReceipt *receipt, const char *kind, const char *name, const char *problem);
