/* ingest/drains/budget.h: the memory that all drains together may fill with messages. */
#pragma once
#include <stdatomic.h>
#include <stddef.h>

/* Zeroed at first, and shared by all lanes. */
typedef struct {
    atomic_size_t used_bytes;
    atomic_size_t share_count;
} Budget;

/* One lane's part of it. */
typedef struct {
    Budget *budget;
    size_t bytes;
} BudgetShare;

BudgetShare budget_join(Budget *budget);
void budget_leave(BudgetShare *share);

/* How much more it may take at once. Every share can take that much at the same time. */
size_t budget_room(const BudgetShare *share);
/* Says how much it holds now. */
void budget_settle(BudgetShare *share, size_t bytes);
