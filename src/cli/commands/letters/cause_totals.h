/* cli/commands/letters/cause_totals.h: the pages of ListCauses added up, since a cause may be on
 * several. */
#pragma once
#include "base/arena.h"
#include "dlo/v1/dead_letter_service.pb-c.h"

#include <stdbool.h>

typedef struct CauseTotals CauseTotals;

/* Keeps its copies, and its results, in `arena`. */
CauseTotals *cause_totals_new(Arena *arena);
void cause_totals_free(CauseTotals *totals);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CauseTotals, cause_totals_free)

void cause_totals_add(CauseTotals *totals, const ListCausesResponse *page);
/* Causes with the most open letters first. Splits follow the order of their causes, and then go
 * by value when `by_value`, or else by their own open letters. */
ListCausesResponse *cause_totals_sorted(const CauseTotals *totals, bool by_value);
const Cause *cause_totals_find(const CauseTotals *totals, const char *id);
