/* search/brokers.c: the names of brokers, from the config, the store and the archive's manifests.
 */
#include "search/brokers.h"

#include "base/lists.h"
#include "base/text/nearest.h"
#include "store/archive/catalog.h"
#include "store/letters/owners.h"

#include <stdlib.h>
#include <string.h>

static bool is_listed(const TextList *names, const char *name)
{
    for (size_t i = 0; i < names->count; i++)
        if (g_str_equal(names->items[i], name))
            return true;
    return false;
}

static void add_name(Arena *arena, TextList *names, const char *name)
{
    if (*name != '\0' && !is_listed(names, name))
        ARENA_APPEND(arena, names->items, names->count, arena_strdup(arena, name));
}

/* The first name, not a pattern, that is neither in the config nor among `others`, or NULL. */
static const char *find_unknown(const Config *config, const TextList *others, const Query *query)
{
    for (size_t t = 0; t < query->term_count; t++) {
        const Term *term = &query->terms[t];
        for (size_t i = 0; term->kind == TERM_BROKER && i < term->value_count; i++) {
            const char *name = (const char *)term->values[i].text.data;
            if (term->values[i].form == VALUE_PLAIN && *name != '\0' && !strchr(name, '*') &&
                !config_broker(config, name) && !is_listed(others, name))
                return name;
        }
    }
    return NULL;
}

static bool add_stored(Db *db, const Scope *scope, Arena *arena, TextList *names, Error *err)
{
    g_autoptr(Arena) scratch = arena_new();
    StoredOrigins stored;
    if (!origins_list(db, scope_prefixes(scratch, scope), scratch, &stored, err))
        return false;
    for (size_t i = 0; i < stored.count; i++)
        if (scope_owns_stored(scope, &stored.items[i]))
            add_name(arena, names, stored.items[i].broker);
    if (names->count > 0)
        qsort(names->items, names->count, sizeof *names->items, string_order);
    return true;
}

static void add_file(const ArchiveFile *file, const Scope *scope, Arena *arena, TextList *names)
{
    for (size_t i = 0; i < file->n_origins; i++)
        if (scope_owns(scope, file->origins[i]->broker, file->origins[i]->queue))
            add_name(arena, names, file->origins[i]->broker);
}

/* A new store that took over an archive has never had its letters. */
static bool add_archived(Db *db, const Scope *scope, Arena *arena, TextList *names, Error *err)
{
    CatalogMonths months;
    if (!catalog_months(db, arena, &months, err))
        return false;
    for (size_t m = 0; m < months.count; m++) {
        g_autoptr(Arena) scratch = arena_new();
        ArchiveManifest *manifest = NULL;
        if (!catalog_get(db, months.items[m].month, scratch, &manifest, err))
            return false;
        for (size_t f = 0; f < manifest->n_files; f++)
            add_file(manifest->files[f], scope, arena, names);
    }
    return true;
}

bool brokers_need_check(const Config *config, const Query *query)
{
    return find_unknown(config, &(TextList){0}, query) != NULL;
}

bool brokers_check(Db *db, const Config *config, const Scope *scope, const Query *query, Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    TextList names = {0};
    if (!add_stored(db, scope, arena, &names, err) ||
        (find_unknown(config, &names, query) && !add_archived(db, scope, arena, &names, err)))
        return false;
    for (size_t i = 0; i < config->brokers.count; i++)
        if (scope_knows_broker(scope, config->brokers.items[i].name))
            add_name(arena, &names, config->brokers.items[i].name);
    const char *unknown = find_unknown(config, &names, query);
    if (!unknown)
        return true;
    if (names.count == 0 && scope)
        return error_set(err, ERROR_INVALID, "unknown broker \"%.100s\" in the query", unknown);
    if (names.count == 0)
        return error_set(err, ERROR_INVALID,
                         "unknown broker \"%.100s\" in the query; the config has no `brokers`, "
                         "and no letter has named one",
                         unknown);
    ARENA_APPEND(arena, names.items, names.count, NULL);
    return error_set(err, ERROR_INVALID, "unknown broker \"%.100s\" in the query; %s", unknown,
                     nearest_advice(arena, unknown, names.items));
}
