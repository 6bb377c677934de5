/* store/pg/kept_plans.c: what each connection has prepared, stored with the connection itself. */
#include "store/pg/kept_plans.h"

#include "base/clock.h"
#include "store/pg/statement.h"

#include <libpq-events.h>

/* A plan made for an empty table must not outlive the first moments of a flood. */
#define PLAN_LIFE_US (250 * MILLISECOND_US)

typedef struct {
    bool is_direct;
    GHashTable *names; /* By the address of the statement's text. */
    int64_t planned_us;
} KeptPlans;

static int on_event(PGEventId event, void *details, void *context G_GNUC_UNUSED)
{
    if (event == PGEVT_CONNDESTROY) {
        KeptPlans *plans = PQinstanceData(((PGEventConnDestroy *)details)->conn, on_event);
        g_hash_table_unref(plans->names);
        g_free(plans);
    }
    return true;
}

/* A pooler makes up the process id that it tells a client, since it cancels on their behalf. */
static bool find_plans(Db *db, KeptPlans **out, Error *err)
{
    *out = PQinstanceData(db->pg, on_event);
    if (*out)
        return true;
    g_autoptr(Rows) rows = NULL;
    if (!db_query(db, sql_backend_pid, DB_NO_VALUES, &rows, err))
        return false;
    *out = g_new(KeptPlans, 1);
    **out = (KeptPlans){.is_direct = rows_next(rows) && rows_int(rows) == PQbackendPID(db->pg),
                        .names = g_hash_table_new_full(NULL, NULL, NULL, g_free),
                        .planned_us = clock_steady_us()};
    if (!PQregisterEventProc(db->pg, on_event, "kept plans", NULL))
        g_error("libpq is out of memory");
    PQsetInstanceData(db->pg, on_event, *out);
    return true;
}

static bool discard_if_old(Db *db, KeptPlans *plans, Error *err)
{
    if (clock_steady_us() - plans->planned_us < PLAN_LIFE_US)
        return true;
    plans->planned_us = clock_steady_us();
    return db_script(db, "DISCARD PLANS", err);
}

static bool prepare(Db *db, KeptPlans *plans, const char *sql, const Oid *types, int count,
                    Error *err)
{
    g_autofree char *name = g_strdup_printf("dlo_%u", g_hash_table_size(plans->names));
    if (!connection_await_success(db, PQsendPrepare(db->pg, name, sql, count, types), err))
        return false;
    g_hash_table_insert(plans->names, (void *)sql, g_steal_pointer(&name));
    return true;
}

bool kept_plan_name(Db *db, const char *sql, const Oid *types, int count, const char **name,
                    Error *err)
{
    KeptPlans *plans = NULL;
    *name = NULL;
    if (!g_str_has_prefix(sql, "-- Keep its plan."))
        return true;
    if (!find_plans(db, &plans, err))
        return false;
    if (!plans->is_direct)
        return true;
    if (!discard_if_old(db, plans, err) ||
        (!g_hash_table_contains(plans->names, sql) && !prepare(db, plans, sql, types, count, err)))
        return false;
    *name = g_hash_table_lookup(plans->names, sql);
    return true;
}
