/* store/pg/kept_plans.c: what each connection has prepared, stored with the connection itself. */
#include "store/pg/kept_plans.h"

#include "base/clock.h"
#include "embedded/sql.h"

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
    PGresult *result = NULL;
    int sent = PQsendQueryParams(db->pg, sql_backend_pid, 0, NULL, NULL, NULL, NULL, 0);
    if (!connection_check_sent(db, sent, err) || !connection_await(db, &result, err))
        return false;
    int64_t pid = PQntuples(result) > 0 ? g_ascii_strtoll(PQgetvalue(result, 0, 0), NULL, 10) : -1;
    PQclear(result);
    *out = g_new(KeptPlans, 1);
    **out = (KeptPlans){.is_direct = pid == PQbackendPID(db->pg),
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
    return connection_catch_up(db, err) &&
           connection_await_success(db, PQsendQuery(db->pg, "DISCARD PLANS"), err);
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

static bool is_kept(const char *sql)
{
    const EmbeddedFile *file = sql_files;
    while (file->name && file->content != sql)
        file++;
    return file->name && g_str_has_suffix(file->name, ".kept.sql");
}

bool kept_plan_name(Db *db, const char *sql, const Oid *types, int count, const char **name,
                    Error *err)
{
    KeptPlans *plans = NULL;
    *name = NULL;
    if (!is_kept(sql))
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
