/* server/postgres/embedded.c: creates, starts, watches and stops the private PostgreSQL. */
#include "server/postgres/embedded.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/thread.h"
#include "server/postgres/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#define CLUSTER POSTGRES_FOLDER_IN_CHILD "/data"
#define UNFINISHED_CLUSTER POSTGRES_FOLDER_IN_CHILD "/data.new"

enum {
    OLDEST_VERSION = 14,
    NEWEST_VERSION = 40,
    POLL_US = 50 * MILLISECOND_US
};

/* Lines of postmaster.pid. */
enum {
    LINE_PID = 0,
    LINE_CLUSTER = 1,
    LINE_STATUS = 7
};

struct EmbeddedPostgres {
    PostgresFolder *folder;
    char *programs; /* The folder that holds initdb and postgres. */
    char *url;
    pid_t pid; /* The postmaster, or 0. It belongs to the watcher while that runs. */
    pthread_t watcher;
    bool watched;
    Signal stopping;
};

/* Where Debian or Red Hat installed this major version, or NULL. */
static char *packaged_programs(unsigned version)
{
    g_autofree char *debian = g_strdup_printf("/usr/lib/postgresql/%u/bin/initdb", version);
    g_autofree char *red_hat = g_strdup_printf("/usr/pgsql-%u/bin/initdb", version);
    if (access(debian, X_OK) == 0)
        return g_path_get_dirname(debian);
    return access(red_hat, X_OK) == 0 ? g_path_get_dirname(red_hat) : NULL;
}

/* A cluster needs the major version that made it; a new one (`version` is NULL) gets the newest. */
static bool find_programs(EmbeddedPostgres *postgres, const char *version, Error *err)
{
    guint64 wanted = 0;
    if (version && g_ascii_string_to_unsigned(version, 10, 1, NEWEST_VERSION, &wanted, NULL))
        postgres->programs = packaged_programs((unsigned)wanted);
    for (unsigned v = NEWEST_VERSION; !version && !postgres->programs && v >= OLDEST_VERSION; v--)
        postgres->programs = packaged_programs(v);
    if (postgres->programs)
        return true;

    g_autofree char *on_path = g_find_program_in_path("initdb");
    if (on_path) {
        postgres->programs = g_path_get_dirname(on_path);
        return true;
    }
    if (version)
        return error_set(err, ERROR_UNAVAILABLE,
                         "the data folder %s was made by PostgreSQL %.8s, which is not installed: "
                         "install postgresql-%.8s, or convert postgres/data with pg_upgrade",
                         postgres->folder->data_dir, version, version);
    return error_set(err, ERROR_UNAVAILABLE,
                     "PostgreSQL %d or newer is not installed: install the postgresql package, "
                     "or name a server with --database",
                     OLDEST_VERSION);
}

/* Works under another name, so that a cluster is either whole or absent. */
static bool create_cluster(const EmbeddedPostgres *postgres, Error *err)
{
    const PostgresFolder *folder = postgres->folder;
    g_autofree char *initdb = g_build_filename(postgres->programs, "initdb", NULL);
    const char *const clear[] = {"/bin/rm", "-rf", UNFINISHED_CLUSTER, NULL};
    const char *const create[] = {initdb,
                                  "--username=dlo",
                                  "--auth-local=trust",
                                  "--auth-host=reject",
                                  "--encoding=UTF8",
                                  "--locale=C",
                                  "--data-checksums",
                                  "--no-instructions",
                                  UNFINISHED_CLUSTER,
                                  NULL};

    log_info("creating the store", LOG_TEXT("data_dir", folder->data_dir));
    if (!postgres_folder_run(folder, clear, err) || !postgres_folder_run(folder, create, err))
        return false;
    if (renameat(folder->fd, "data.new", folder->fd, "data") != 0 || fsync(folder->fd) != 0)
        return error_set(err, ERROR_UNAVAILABLE, "cannot create %s/postgres/data: %s",
                         folder->data_dir, g_strerror(errno));
    return true;
}

static bool pid_file_says(const PostgresFolder *folder, unsigned line, const char *expected)
{
    g_autofree char *text = postgres_folder_read(folder, "data/postmaster.pid");
    g_auto(GStrv) lines = g_strsplit(text ? text : "", "\n", -1);
    return line < g_strv_length(lines) && g_str_equal(g_strstrip(lines[line]), expected);
}

/* PostgreSQL takes its lock files for live if any process has their pid, as one often has in a
 * restarted container. Those of a server that somebody started by hand are left alone. */
static bool remove_stale_locks(const PostgresFolder *folder, Error *err)
{
    if (!postgres_folder_wait_until_idle(folder, err))
        return false;
    if (pid_file_says(folder, LINE_CLUSTER, CLUSTER)) {
        unlinkat(folder->fd, ".s.PGSQL.5432.lock", 0);
        unlinkat(folder->fd, "data/postmaster.pid", 0);
    }
    return true;
}

static bool is_running(EmbeddedPostgres *postgres)
{
    if (postgres->pid && waitpid(postgres->pid, NULL, WNOHANG) != 0)
        postgres->pid = 0;
    return postgres->pid != 0;
}

/* Waits as long as crash recovery takes. */
static bool launch(EmbeddedPostgres *postgres, Error *err)
{
    const PostgresFolder *folder = postgres->folder;
    g_autofree char *program = g_build_filename(postgres->programs, "postgres", NULL);
    const char *const argv[] = {program,
                                "-D" CLUSTER,
                                "-k" POSTGRES_FOLDER_IN_CHILD,
                                "--port=5432",
                                "--listen_addresses=",
                                "--fsync=on",
                                "--synchronous_commit=on",
                                "--shared_buffers=256MB",
                                "--max_wal_size=2GB",
                                "--jit=off",
                                "--log_checkpoints=off",
                                "--log_error_verbosity=terse", /* Details quote letters. */
                                NULL};

    if (!remove_stale_locks(folder, err) ||
        !postgres_folder_spawn(folder, argv, &postgres->pid, err))
        return false;
    g_autofree char *pid = g_strdup_printf("%d", postgres->pid);
    while (!signal_wait(&postgres->stopping, POLL_US)) {
        if (!is_running(postgres))
            return postgres_folder_blame(folder, program, err);
        if (pid_file_says(folder, LINE_PID, pid) && pid_file_says(folder, LINE_STATUS, "ready"))
            break;
    }
    return true;
}

static void *watch(void *data)
{
    EmbeddedPostgres *postgres = data;
    unsigned failures = 0;
    while (!signal_wait(&postgres->stopping, backoff_us(failures + 1, SECOND_US, 15 * SECOND_US))) {
        if (is_running(postgres))
            continue;
        log_warn("the embedded PostgreSQL has stopped, starting it again");
        Error err = {0};
        failures = launch(postgres, &err) ? 0 : failures + 1;
        if (failures)
            log_error("the embedded PostgreSQL does not start", LOG_TEXT("error", err.message));
    }
    return NULL;
}

bool embedded_postgres_start(const char *data_dir, EmbeddedPostgres **out, Error *err)
{
    g_autoptr(EmbeddedPostgres) postgres = g_new0(EmbeddedPostgres, 1);
    postgres->stopping = SIGNAL_INIT;
    if (!postgres_folder_open(data_dir, &postgres->folder, err))
        return false;

    g_autofree char *version = postgres_folder_read(postgres->folder, "data/PG_VERSION");
    if (!find_programs(postgres, version ? g_strstrip(version) : NULL, err))
        return false;
    if (!version && !create_cluster(postgres, err))
        return error_wrap(err, "creating the store");
    if (!launch(postgres, err))
        return version ? error_wrap(err, "opening a store made by PostgreSQL %.8s", version)
                       : false;

    postgres->url = g_strdup_printf("postgresql:///postgres?user=dlo&port=5432&host=%s",
                                    postgres->folder->path);
    postgres->watcher = thread_start("postgres", watch, postgres);
    postgres->watched = true;
    *out = g_steal_pointer(&postgres);
    return true;
}

const char *embedded_postgres_url(const EmbeddedPostgres *postgres)
{
    return postgres->url;
}

void embedded_postgres_stop(EmbeddedPostgres *postgres)
{
    if (!postgres)
        return;
    signal_raise(&postgres->stopping);
    if (postgres->watched)
        pthread_join(postgres->watcher, NULL);
    if (postgres->pid) {
        kill(postgres->pid, SIGINT); /* PostgreSQL's fast shutdown. */
        TEMP_FAILURE_RETRY(waitpid(postgres->pid, NULL, 0));
    }
    postgres_folder_close(postgres->folder);
    g_free(postgres->programs);
    g_free(postgres->url);
    g_free(postgres);
}
