/* server/doctor/registries.c: whether each schema registry answers, and who waits for one. */
#include "base/clock.h"
#include "schemas/registry.h"
#include "server/doctor/check.h"
#include "store/letters/reindex.h"

#include <inttypes.h>

static void check_registry(Subject subject, const Registry *registry)
{
    g_autoptr(HttpClient) http = http_client_new();
    Error err;
    if (registry_check(&(RegistryClient){registry, http, .timeout_us = 5 * SECOND_US}, &err))
        doctor_ok(subject, "it answers");
    else
        doctor_fail(subject, "check its URL, login and certificates under `decoders`", "%s",
                    err.message);
}

static void check_awaiting(Doctor *doctor)
{
    Subject subject = {.doctor = doctor, .check = "schemas"};
    g_autoptr(Db) db = NULL;
    int64_t count = 0;
    bool is_cut = false;
    Error err;
    if (!store_acquire(doctor->store, &db, &err) ||
        !reindex_count_awaiting(db, &count, &is_cut, &err))
        doctor_fail(subject, "check the store, and run doctor again", "%s", err.message);
    else if (count > 0)
        doctor_warn(subject, "find them with: dlo search is:undecoded; dlo show says why",
                    "%s%" PRId64 " %s for a schema from a registry", is_cut ? "at least " : "",
                    count, count == 1 ? "arrival waits" : "arrivals wait");
    else
        doctor_ok(subject, "no letter waits for a schema");
}

void doctor_check_registries(Doctor *doctor)
{
    const Decoders *decoders = &doctor->config->decoders;
    g_autoptr(GHashTable) checked = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < decoders->count; i++) {
        const Registry *registry = &decoders->items[i].registry;
        const char *address = registry->url ? registry_address(doctor->arena, registry) : NULL;
        if (address && g_hash_table_add(checked, (char *)address))
            check_registry((Subject){doctor, "registry", .name = address}, registry);
    }
    if (doctor->store && g_hash_table_size(checked) > 0)
        check_awaiting(doctor);
}
