/* server/doctor/store.c: checks PostgreSQL's settings, a trial write, and the index of business
 * keys. */
#include "server/doctor/check.h"

#include "base/clock.h"
#include "ingest/ingest.h"
#include "ingest/trial.h"
#include "store/conversion/conversion.h"
#include "store/letters/business_keys.h"
#include "store/pg/health.h"
#include "store/pg/migrate.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#define OLDEST_VERSION 14
#define SKEW_MAX_US (5 * SECOND_US)
#define STANDBY_TIMEOUT_US (5 * SECOND_US)
#define EMBEDDED_PORT "5432"

/* NULL when it does not run, which only `dlo serve` may change. */
static const char *find_embedded(Subject subject)
{
    Doctor *doctor = subject.doctor;
    const char *data_dir = doctor->config->data_dir;
    doctor->folder_fd = open(arena_printf(doctor->arena, "%s/postgres", data_dir),
                             O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (doctor->folder_fd < 0 && errno != ENOENT) {
        doctor_fail(subject, "run doctor as the user that runs dlo, or name another --data-dir",
                    "cannot open the data folder %s: %s", data_dir, g_strerror(errno));
        return NULL;
    }
    if (doctor->folder_fd < 0 ||
        faccessat(doctor->folder_fd, ".s.PGSQL." EMBEDDED_PORT, F_OK, 0) != 0) {
        doctor_warn(subject, SAME_STORE_FIX "; if not, it will start a PostgreSQL there",
                    "none was checked: no database is named, and no PostgreSQL runs in %s",
                    data_dir);
        return NULL;
    }
    return arena_printf(doctor->arena,
                        "postgresql:///postgres?user=dlo&port=" EMBEDDED_PORT
                        "&host=/proc/self/fd/%d",
                        doctor->folder_fd);
}

static void judge_server(Subject subject, const StoreFacts *facts)
{
    if (facts->major_version < OLDEST_VERSION)
        doctor_fail(subject, "upgrade it to " G_STRINGIFY(OLDEST_VERSION) " or newer",
                    "PostgreSQL %s is too old", facts->version);
    else
        doctor_ok(subject, "PostgreSQL %s answers", facts->version);
    if (strcmp(facts->encoding, "UTF8") != 0)
        doctor_fail(subject, "create a database with ENCODING 'UTF8'",
                    "the database's encoding is %s", facts->encoding);
    if (!facts->fsync)
        doctor_fail(subject, "set fsync = on in postgresql.conf",
                    "fsync is off, so a power cut can lose letters that were acknowledged");
    if (!facts->full_page_writes)
        doctor_warn(subject, "set full_page_writes = on, unless the file system never tears a page",
                    "full_page_writes is off, so a power cut can corrupt the store");
    if (ABS(facts->clock_skew_us) > SKEW_MAX_US)
        doctor_warn(subject,
                    "run NTP on both machines: ids, and so the order of letters, are times",
                    "this machine's clock and PostgreSQL's differ by %s",
                    duration_format(subject.doctor->arena, ABS(facts->clock_skew_us)));
}

/* False when commits wait in vain. */
static bool judge_standbys(Subject subject, Db *db, const StoreFacts *facts)
{
    const char *names = facts->synchronous_standbys;
    if (!*names) {
        if (facts->has_standby)
            doctor_warn(subject, "name a standby in synchronous_standby_names on the primary",
                        "every standby is asynchronous, so a failover can lose letters that were "
                        "acknowledged, and send others twice");
        return true;
    }
    Error err;
    db_set_timeout(db, STANDBY_TIMEOUT_US);
    bool is_confirmed = db_check_standbys(db, &err);
    if (is_confirmed)
        doctor_ok(subject, "commits are confirmed by a synchronous standby (%s)", names);
    else
        doctor_fail(subject, "bring the standby back, or change synchronous_standby_names",
                    "commits wait for a standby (%s), so no letter is acknowledged: %s", names,
                    err.message);
    return is_confirmed;
}

static bool judge_schema(Subject subject, int version)
{
    int wanted = schema_version_wanted();
    if (version == wanted)
        doctor_ok(subject, "the schema is up to date, at version %d", version);
    else if (version == 0)
        doctor_ok(subject, "the database is empty; dlo serve creates the schema");
    else if (version < wanted)
        doctor_warn(subject, "run dlo migrate, or start this dlo",
                    "the schema is at version %d, and this dlo needs %d", version, wanted);
    else
        doctor_fail(subject, "upgrade this dlo",
                    "the schema is at version %d, newer than this dlo's %d", version, wanted);
    return version == wanted;
}

static void judge_writes(Subject subject, Db *db)
{
    const Config *config = subject.doctor->config;
    LiveConfig *live = live_config_new(config);
    Error err;
    db_set_timeout(db, INGEST_WRITE_TIMEOUT_US);
    if (trial_write(live, db, &err))
        doctor_ok(subject, "it takes writes: a trial letter was stored and rolled back");
    else
        doctor_fail(subject,
                    err.code == ERROR_FORBIDDEN
                        ? "GRANT that to the role; dlo goes on by itself"
                        : "mend that in PostgreSQL, or free its disk; dlo goes on by itself",
                    "it cannot store letters: %s", err.message);
    live_config_free(live);
}

static bool judge_conversion(Subject subject, Db *db, Error *err)
{
    int64_t months = 0;
    if (!conversion_months_left(db, &months, err))
        return false;
    if (months > 0)
        doctor_warn(subject, "keep a replica with the role housekeeping running until it is done",
                    "letters of 0.1.0 are still being moved into blocks, in %" PRId64
                    " month%s; they can be searched and replayed meanwhile",
                    months, months == 1 ? "" : "s");
    return true;
}

static bool examine(Subject subject, Store *store, bool *has_schema, Error *err)
{
    g_autoptr(Db) db = NULL;
    StoreFacts facts;
    int version = 0;
    const char *remedy = NULL;
    if (!store_ping(store, err) || !store_acquire(store, &db, err) ||
        !store_facts(db, subject.doctor->arena, &facts, err) ||
        !schema_version(db, &version, err) ||
        !schema_missing_grant(db, subject.doctor->arena, &remedy, err))
        return false;
    Doctor *doctor = subject.doctor;
    subject.name = doctor->config->database ? facts.place : doctor->config->data_dir;
    doctor->store_name = subject.name = bytes_to_text(doctor->arena, bytes_of_string(subject.name));
    doctor->store_is_empty = version == 0;
    judge_server(subject, &facts);
    if (remedy)
        doctor_fail(subject, remedy,
                    "dlo's role may not create tables, which migrations and each new month need");
    bool commits = judge_standbys(subject, db, &facts);
    *has_schema = judge_schema(subject, version);
    if (*has_schema && commits)
        judge_writes(subject, db);
    return !*has_schema || judge_conversion(subject, db, err);
}

void doctor_check_store(Doctor *doctor)
{
    Subject subject = {.doctor = doctor, .check = "store"};
    const char *url = doctor->config->database ? doctor->config->database : find_embedded(subject);
    g_autoptr(Store) store = NULL;
    bool has_schema = false;
    Error err;
    if (!url)
        return;
    if (!store_open(url, 1, &store, &err) || !examine(subject, store, &has_schema, &err))
        doctor_fail(subject,
                    doctor->config->database
                        ? "check that the database URL is right, and names a running primary"
                        : "see postgres.log in the data folder",
                    "%s", err.message);
    if (has_schema)
        doctor->store = g_steal_pointer(&store);
}

static const char *search_advice(Arena *arena, const Field *field)
{
    const char *term = arena_printf(arena, "-has:%s", field_spelling(arena, field));
    g_autofree char *quoted = g_shell_quote(term);
    return arena_printf(arena, "see those still stored with: dlo search %s",
                        strchr(term, '"') ? quoted : term);
}

static void check_key(Doctor *doctor, const BusinessKey *key)
{
    Subject subject = {.doctor = doctor, .check = "key", .name = key->name};
    g_autoptr(Db) db = NULL;
    KeyCoverage coverage;
    Error err;
    if (!store_acquire(doctor->store, &db, &err) ||
        !business_key_coverage(db, key, &coverage, &err))
        doctor_fail(subject, "check the store, and run doctor again", "%s", err.message);
    else if (coverage.missing > 0)
        doctor_warn(subject, search_advice(doctor->arena, &key->field),
                    "%s was not found in %" PRId64 " of %" PRId64 " arrivals since it became a key",
                    key->field.text, coverage.missing, coverage.found + coverage.missing);
    else if (coverage.found > 0)
        doctor_ok(subject, "%s was found in all %" PRId64 " arrivals since it became a key",
                  key->field.text, coverage.found);
    else
        doctor_ok(subject, "no letter has come since %s became a key", key->field.text);
}

void doctor_check_keys(Doctor *doctor)
{
    for (size_t i = 0; doctor->store && i < doctor->config->keys.count; i++)
        check_key(doctor, &doctor->config->keys.items[i]);
}
