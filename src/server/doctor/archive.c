/* server/doctor/archive.c: checks that the archive can be listed, read and written, that it is this
 * store's, and that it has the files that the store counts on. */
#include "server/doctor/check.h"

#include "archive/files.h"
#include "archive/format/manifest.h"
#include "archive/owner.h"
#include "base/clock.h"
#include "store/archive/catalog.h"
#include "store/pg/health.h"

#include <errno.h>
#include <unistd.h>

#define ACCESS_FIX "check archive.url, and dlo's credentials and rights there"
#define OWNER_FIX                                                                                  \
    "give this store an archive.url of its own; if it replaces the other, run dlo archive run"

typedef struct {
    Subject subject;
    Archive archive; /* Without a `db` when no store with this dlo's schema was found. */
    Arena *arena;
    Months months; /* That the archive has a folder for. */
    Id owner;
    bool is_foreign;
} ArchiveCheck;

/* Reads every manifest. The store commits one before the archive gets it, so a later one than the
 * store has was written by another store. `*month` is the first of those, or NULL. */
static bool find_unknown_month(const ArchiveCheck *check, const char **month, Error *err)
{
    Db *db = check->archive.db;
    for (size_t i = 0; i < check->months.count; i++) {
        g_autoptr(Arena) arena = arena_new();
        ArchiveManifest *copy = NULL;
        ArchiveManifest *known = PROTO_NEW(arena, archive_manifest);
        if (!manifest_fetch(&check->archive, check->months.items[i], arena, &copy, err) &&
            err->code != ERROR_NOT_FOUND)
            return false;
        if (db && !catalog_get(db, check->months.items[i], arena, &known, err))
            return false;
        if (copy && !*month &&
            (copy->generation > known->generation ||
             (copy->generation == known->generation && !manifest_equal(copy, known))))
            *month = arena_strdup(check->arena, copy->month);
    }
    return true;
}

static bool judge_owner(ArchiveCheck *check, Error *err)
{
    Subject subject = check->subject;
    Db *db = check->archive.db;
    const char *unknown_month = NULL;
    Id own = {0};
    if (!find_unknown_month(check, &unknown_month, err) || (db && !store_identity(db, &own, err)))
        return false;
    bool is_named = id_is_set(check->owner);
    if (!has_read_store(subject.doctor) && (is_named || unknown_month)) {
        doctor_warn(subject, SAME_STORE_FIX, "whose it is was not checked: no store was read");
    } else if (is_named && !id_equal(check->owner, own)) {
        check->is_foreign = true;
        doctor_fail(subject, OWNER_FIX, "it belongs to another store, whose id is %s",
                    id_format(check->arena, check->owner));
    } else if (unknown_month) {
        check->is_foreign = true;
        doctor_fail(subject, OWNER_FIX,
                    "its month %s was written by another store, or after the backup that this one "
                    "was restored from",
                    unknown_month);
    } else if (is_named) {
        doctor_ok(subject, "it belongs to this store");
    } else {
        doctor_ok(subject, "it names no store yet, and has nothing of another");
    }
    return true;
}

/* The first file of the month that the store counts on and the archive lacks, or NULL. */
static bool find_missing_file(const ArchiveCheck *check, int month, const char **path, Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    Backend *backend = check->archive.backend;
    ArchiveManifest *manifest = NULL;
    ArchiveManifest *afterwards = NULL;
    TextList names;
    if (!catalog_get(check->archive.db, month, arena, &manifest, err) ||
        !backend->driver->list(backend, month_folder(arena, manifest), arena, &names, err) ||
        !catalog_get(check->archive.db, month, arena, &afterwards, err))
        return false;
    /* A run is replacing its files. */
    if (afterwards->generation != manifest->generation)
        return true;
    g_autoptr(GHashTable) present = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < names.count; i++)
        g_hash_table_add(present, (char *)names.items[i]);
    for (size_t i = 0; !*path && i < manifest->n_files; i++)
        if (!g_hash_table_contains(present, manifest->files[i]->letters->name))
            *path = file_path(check->arena, manifest, manifest->files[i]->letters->name);
    return true;
}

static bool judge_files(const ArchiveCheck *check, Error *err)
{
    CatalogMonths known = {0};
    const char *missing = NULL;
    if (check->archive.db && !catalog_months(check->archive.db, check->arena, &known, err))
        return false;
    for (size_t i = 0; !missing && i < known.count; i++)
        if (known.items[i].has_manifest &&
            !find_missing_file(check, known.items[i].month, &missing, err))
            return false;
    if (missing)
        doctor_fail(check->subject,
                    "check archive.url, and that its volume is mounted; dlo archive verify names "
                    "every such file",
                    "it lacks %s, which this store has archived", missing);
    return true;
}

/* Doctor makes no folder: it may run as another user than the server. */
static void judge_absent_folder(Subject subject, const char *folder)
{
    g_autofree char *parent = g_path_get_dirname(folder);
    if (!g_file_test(parent, G_FILE_TEST_EXISTS))
        judge_absent_folder(subject, parent);
    else if (access(arena_printf(subject.doctor->arena, "%s/", parent), W_OK | X_OK) == 0)
        doctor_ok(subject, "its folder does not exist yet, and can be made in %s", parent);
    else
        doctor_fail(subject, ACCESS_FIX, "its folder does not exist, and cannot be made in %s: %s",
                    parent, g_strerror(errno));
}

static bool read_back(Backend *backend, const char *name, Bytes content, Arena *arena, Error *err)
{
    Bytes copy;
    return backend->driver->get(backend, name, content.len, arena, &copy, err) &&
           (bytes_equal(copy, content) || error_set(err, ERROR_CORRUPT, "it came back changed"));
}

static void judge_writes(const ArchiveCheck *check)
{
    Backend *backend = check->archive.backend;
    const char *folder = backend->config->folder;
    if (folder && !g_file_test(folder, G_FILE_TEST_EXISTS)) {
        judge_absent_folder(check->subject, folder);
        return;
    }
    const char *name =
        arena_printf(check->arena, "doctor-%s", id_format(check->arena, id_new(clock_now_us())));
    Bytes content = BYTES("dlo doctor wrote this file as a trial. It may be deleted.\n");
    Error err;
    if (!backend->driver->put(backend, name, content, &err)) {
        doctor_fail(check->subject, ACCESS_FIX, "it cannot be written: %s", err.message);
        return;
    }
    bool is_readable = read_back(backend, name, content, check->arena, &err);
    if (!is_readable)
        doctor_fail(check->subject, ACCESS_FIX, "a trial file cannot be read: %s", err.message);
    if (!backend->driver->remove(backend, name, &err))
        doctor_fail(check->subject, ACCESS_FIX,
                    "the trial file %s cannot be deleted, so nothing can be erased: %s", name,
                    err.message);
    else if (is_readable)
        doctor_ok(check->subject, "a trial file was written, read back and deleted");
}

static void examine(ArchiveCheck *check)
{
    Error err;
    if (!manifests_list(&check->archive, check->arena, &check->months, &err))
        doctor_fail(check->subject, ACCESS_FIX, "it cannot be reached: %s", err.message);
    else if (!owner_read(check->archive.backend, &check->owner, &err) ||
             !judge_owner(check, &err) || !judge_files(check, &err))
        doctor_fail(check->subject,
                    err.code == ERROR_CORRUPT ? "run dlo archive run, and then dlo archive verify"
                                              : ACCESS_FIX,
                    "it cannot be read: %s", err.message);
    else if (!check->is_foreign)
        judge_writes(check);
}

void doctor_check_archive(Doctor *doctor)
{
    const ArchiveConfig *config = &doctor->config->archive;
    if (!config->url)
        return;
    Subject subject = {.doctor = doctor, .check = "archive", .name = config->url};
    g_autoptr(Db) db = NULL;
    Error err;
    if (doctor->store && !store_acquire(doctor->store, &db, &err))
        doctor_fail(subject, "check the store, and run doctor again", "%s", err.message);
    Backend *backend = backend_open(config);
    examine(&(ArchiveCheck){subject, {doctor->config, backend, db}, .arena = doctor->arena});
    backend->driver->close(backend);
}
