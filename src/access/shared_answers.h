/* access/shared_answers.h: answers about what all teams share, cut down to a scope's part. Pure. */
#pragma once
#include "access/scope.h"
#include "dlo/v1/archive_service.pb-c.h"
#include "dlo/v1/status_service.pb-c.h"
#include "dlo/v1/watch_service.pb-c.h"

/* A run works for all teams, so only how it went is left. `run` may be NULL. */
void scope_trim_run(const Scope *scope, ArchiveRun *run);
void scope_trim_months(const Scope *scope, ListArchivedMonthsResponse *months);
void scope_trim_status(const Scope *scope, GetStatusResponse *status);
/* Leaves the drains of its own queues, and those that the config ties to one of its origins. */
void scope_trim_drains(const Scope *scope, const Config *config, ListDrainsResponse *drains);
/* Both leave the rules whose `match` keeps them within it. They must have all of the config's. */
void scope_trim_rules(const Scope *scope, const Config *config, ListRulesResponse *rules);
void scope_trim_trials(const Scope *scope, const Config *config, TestRulesResponse *trials);
