/* access/shared_answers.c: of runs and months, only what is listed here is kept. */
#include "access/shared_answers.h"

#define ASK_AN_ADMIN "an admin who is not limited to teams can see why"

static void trim_receipt(ErasureReceipt *receipt)
{
    ErasureReceipt kept = ERASURE_RECEIPT__INIT;
    kept.out_of_reach = receipt->out_of_reach;
    kept.n_out_of_reach = receipt->n_out_of_reach;
    *receipt = kept;
}

void scope_trim_run(const Scope *scope, ArchiveRun *run)
{
    if (!scope || !run)
        return;
    ArchiveRun kept = ARCHIVE_RUN__INIT;
    kept.id = run->id;
    kept.state = run->state;
    kept.error = *run->error ? "it is not complete: " ASK_AN_ADMIN : "";
    kept.create_time = run->create_time;
    kept.end_time = run->end_time;
    kept.erasure = run->erasure;
    if (kept.erasure)
        trim_receipt(kept.erasure);
    *run = kept;
}

void scope_trim_months(const Scope *scope, ListArchivedMonthsResponse *months)
{
    if (!scope)
        return;
    months->without_counts = true;
    months->last_run = NULL;
    for (size_t i = 0; i < months->n_months; i++) {
        ArchivedMonth kept = ARCHIVED_MONTH__INIT;
        kept.month = months->months[i]->month;
        *months->months[i] = kept;
    }
}

void scope_trim_status(const Scope *scope, GetStatusResponse *status)
{
    if (scope && *status->reload_error)
        status->reload_error = "the config has a mistake: " ASK_AN_ADMIN;
}

static bool owns_drain(const Scope *scope, const Config *config, const Drain *drain)
{
    g_autoptr(Arena) arena = arena_new();
    const BrokerConfig *broker = config_broker(config, drain->broker);
    const DrainConfig *settings = broker ? config_drain(arena, broker, drain->queue) : NULL;
    return scope_owns(scope, drain->broker, drain->queue) ||
           (settings && settings->origin && scope_owns(scope, drain->broker, settings->origin));
}

void scope_trim_drains(const Scope *scope, const Config *config, ListDrainsResponse *drains)
{
    size_t kept = 0;
    for (size_t i = 0; i < drains->n_drains; i++)
        if (!scope || owns_drain(scope, config, drains->drains[i]))
            drains->drains[kept++] = drains->drains[i];
    drains->n_drains = kept;
}

static void keep_own_rules(const Scope *scope, const Config *config, void **items, size_t *count)
{
    g_assert(*count == config->rules.count);
    *count = 0;
    for (size_t i = 0; i < config->rules.count; i++)
        if (scope_confines(scope, config, config->rules.items[i].query))
            items[(*count)++] = items[i];
}

void scope_trim_rules(const Scope *scope, const Config *config, ListRulesResponse *rules)
{
    keep_own_rules(scope, config, (void **)rules->rules, &rules->n_rules);
}

void scope_trim_trials(const Scope *scope, const Config *config, TestRulesResponse *trials)
{
    keep_own_rules(scope, config, (void **)trials->trials, &trials->n_trials);
}
