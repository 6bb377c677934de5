/* ingest/drains/budget.c: what is free is offered to all shares in equal parts. */
#include "ingest/drains/budget.h"

#define BUDGET_BYTES ((size_t)96 << 20)

BudgetShare budget_join(Budget *budget)
{
    budget->share_count++;
    return (BudgetShare){.budget = budget};
}

void budget_leave(BudgetShare *share)
{
    budget_settle(share, 0);
    share->budget->share_count--;
}

size_t budget_room(const BudgetShare *share)
{
    size_t used = share->budget->used_bytes;
    return used < BUDGET_BYTES ? (BUDGET_BYTES - used) / share->budget->share_count : 0;
}

void budget_settle(BudgetShare *share, size_t bytes)
{
    /* Unsigned, so the difference may wrap around. */
    share->budget->used_bytes += bytes - share->bytes;
    share->bytes = bytes;
}
