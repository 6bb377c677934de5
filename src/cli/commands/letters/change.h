/* cli/commands/letters/change.h: what `dlo discard`, `dlo undo`, `dlo reopen` and `dlo confirm`
 * report alike. */
#pragma once
#include "cli/commands/letters/listing.h"

/* What all pages of one pass answered. */
typedef struct {
    uint64_t count;
    const char *cutoff;
    PassedOver **passed_over;
    size_t reason_count;
    Listing listing;
    const char *discard_id; /* NULL unless it discarded a letter. */
} ChangeSum;

/* The page's `cutoff` and `passed_over` must last as long as the sum. */
void change_sum_add(Cli *cli, ChangeSum *sum, const ReopenLettersResponse *page);
/* `more` is further members, each after a comma. */
void change_print_json(Cli *cli, const ChangeSum *sum, bool is_dry_run, const char *more);
void change_print_passed_over(Cli *cli, const ChangeSum *sum);
