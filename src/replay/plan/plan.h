/* replay/plan/plan.h: from a request to a job. Bad input is refused before any job exists. */
#pragma once
#include "config/config.h"
#include "dlo/v1/replay_service.pb-c.h"
#include "search/reader.h"

typedef struct {
    const Config *config;
    const PlanReplayRequest *request;
    const char *actor;
} PlanOrder;

/* Commits a planned job, unless it is a dry run or has no letters, and then asks brokers and the
 * fixer for warnings and samples. */
MUST_USE bool replay_plan(const PlanOrder *order, Reader *reader, Plan **out, Error *err);

/* For rules: plans and starts a job within the caller's transaction, and asks no broker. The plan
 * has no warnings. When it has no letters, there is no job. */
MUST_USE bool replay_submit(const PlanOrder *order, Db *db, Arena *arena, Plan **out, Error *err);
