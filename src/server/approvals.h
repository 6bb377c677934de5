/* server/approvals.h: the thread that expires unanswered jobs, and does approved erasures. */
#pragma once
#include "archive/archiver.h"

typedef struct Approvals Approvals;

Approvals *approvals_start(LiveConfig *live, Store *store, Archiver *archiver);
/* Accepts NULL. */
void approvals_stop(Approvals *approvals);
