/* server/postgres/folder.c: the embedded PostgreSQL's files, and running programs on them. */
#include "server/postgres/folder.h"

#include "base/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <pwd.h>
#include <signal.h>
#include <string.h>
#include <sys/file.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    FOLDER_FD_IN_CHILD = 3,
    IDLE_TIMEOUT_S = 120,
    IDLE_POLL_US = 20000,
    LOG_TAIL_BYTES = 4096
};

static bool fail_with_errno(const PostgresFolder *folder, const char *action, Error *err)
{
    return error_set(err, ERROR_UNAVAILABLE, "cannot %s the data folder %s: %s", action,
                     folder->data_dir, g_strerror(errno));
}

static int open_entry(const PostgresFolder *folder, const char *name, int flags)
{
    g_autofree char *path = g_build_filename(folder->data_dir, name, NULL);
    return open(path, flags | O_CLOEXEC | O_NOFOLLOW, 0600);
}

static bool take_lock(PostgresFolder *folder, Error *err)
{
    folder->lock_fd = open_entry(folder, "lock", O_RDWR | O_CREAT);
    if (folder->lock_fd < 0)
        return fail_with_errno(folder, "write to", err);
    if (flock(folder->lock_fd, LOCK_EX | LOCK_NB) == 0)
        return true;
    if (errno != EWOULDBLOCK)
        return fail_with_errno(folder, "lock", err);
    return error_set(err, ERROR_CONFLICT,
                     "another dlo is already using the data folder %s: stop it, or choose "
                     "another folder with --data-dir",
                     folder->data_dir);
}

/* Children run as the folder's owner. Root first gives a folder of its own to another account. */
static bool choose_account(PostgresFolder *folder, Error *err)
{
    struct stat status;
    if (fstat(folder->fd, &status) != 0)
        return fail_with_errno(folder, "read", err);
    folder->uid = status.st_uid;
    folder->gid = status.st_gid;
    if (geteuid() != 0 || folder->uid != 0)
        return true;

    const struct passwd *account = getpwnam("postgres");
    if (!account)
        return error_set(err, ERROR_UNAVAILABLE,
                         "PostgreSQL cannot run as root, and there is no postgres account: "
                         "install the postgresql package, or run dlo as another user");
    folder->uid = account->pw_uid;
    folder->gid = account->pw_gid;
    if (fchown(folder->fd, folder->uid, folder->gid) != 0)
        return fail_with_errno(folder, "give the postgres account", err);
    return true;
}

bool postgres_folder_open(const char *data_dir, PostgresFolder **out, Error *err)
{
    g_autoptr(PostgresFolder) folder = g_new(PostgresFolder, 1);
    *folder = (PostgresFolder){
        .data_dir = g_canonicalize_filename(data_dir, NULL), .fd = -1, .lock_fd = -1, .log_fd = -1};
    g_autofree char *path = g_build_filename(folder->data_dir, "postgres", NULL);

    if (g_mkdir_with_parents(path, 0700) != 0)
        return fail_with_errno(folder, "create", err);
    if (!take_lock(folder, err))
        return false;
    folder->log_fd = open_entry(folder, "postgres.log", O_RDWR | O_CREAT | O_APPEND);
    if (folder->log_fd < 0)
        return fail_with_errno(folder, "write to", err);
    folder->fd = open_entry(folder, "postgres", O_RDONLY | O_DIRECTORY);
    /* The server trusts whoever can reach its socket. */
    if (folder->fd < 0 || fchmod(folder->fd, 0700) != 0)
        return fail_with_errno(folder, "open", err);
    if (!choose_account(folder, err))
        return false;
    folder->path = g_strdup_printf("/proc/self/fd/%d", folder->fd);
    *out = g_steal_pointer(&folder);
    return true;
}

void postgres_folder_close(PostgresFolder *folder)
{
    if (!folder)
        return;
    const int fds[] = {folder->fd, folder->log_fd, folder->lock_fd};
    for (size_t i = 0; i < G_N_ELEMENTS(fds); i++)
        if (fds[i] >= 0)
            close(fds[i]);
    g_free(folder->path);
    g_free(folder->data_dir);
    g_free(folder);
}

char *postgres_folder_read(const PostgresFolder *folder, const char *name)
{
    g_autofree char *path = g_build_filename(folder->path, name, NULL);
    char *text = NULL;
    return g_file_get_contents(path, &text, NULL, NULL) ? text : NULL;
}

/* Opens the folder anew and locks it. A child passes such a descriptor on to all its descendants,
 * so the lock lasts until the last of them has gone, however they end. */
static bool open_locked(const PostgresFolder *folder, int *out, Error *err)
{
    int fd = openat(folder->fd, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0)
        return fail_with_errno(folder, "open", err);
    int64_t deadline_us = clock_steady_us() + IDLE_TIMEOUT_S * SECOND_US;
    while (flock(fd, LOCK_EX | LOCK_NB) != 0) {
        if (clock_steady_us() > deadline_us) {
            close(fd);
            return error_set(err, ERROR_CONFLICT,
                             "an earlier PostgreSQL is still running in %s after %d seconds",
                             folder->data_dir, IDLE_TIMEOUT_S);
        }
        g_usleep(IDLE_POLL_US);
    }
    *out = fd;
    return true;
}

bool postgres_folder_wait_until_idle(const PostgresFolder *folder, Error *err)
{
    int fd = -1;
    if (!open_locked(folder, &fd, err))
        return false;
    close(fd);
    return true;
}

typedef struct {
    const PostgresFolder *folder;
    pid_t parent;
} ChildSetup;

/* Runs between fork and exec. */
static void set_up_child(void *data)
{
    const ChildSetup *setup = data;
    const PostgresFolder *folder = setup->folder;

    /* Ctrl-C is for dlo alone, which still has letters to commit when it stops. */
    setsid();
    sigset_t none;
    sigemptyset(&none);
    signal(SIGINT, SIG_DFL);
    sigprocmask(SIG_SETMASK, &none, NULL);

    if (geteuid() == 0 &&
        (setgroups(0, NULL) != 0 || setgid(folder->gid) != 0 || setuid(folder->uid) != 0))
        _exit(126);
    /* Last, because changing account clears it. */
    if (prctl(PR_SET_PDEATHSIG, SIGINT) != 0 || getppid() != setup->parent)
        _exit(126);
}

bool postgres_folder_spawn(const PostgresFolder *folder, const char *const *argv, pid_t *out,
                           Error *err)
{
    /* Not our own environment, whose PGPORT, PGDATA or secrets are meant for something else. */
    static const char *const environment[] = {"PATH=/usr/bin:/bin", "LC_ALL=C", NULL};
    const int target_fd = FOLDER_FD_IN_CHILD;
    ChildSetup setup = {.folder = folder, .parent = getpid()};
    g_autoptr(GError) failure = NULL;
    int fd = -1;

    if (!open_locked(folder, &fd, err))
        return false;
    bool started = g_spawn_async_with_pipes_and_fds(
        "/", argv, environment, G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_STDIN_FROM_DEV_NULL,
        set_up_child, &setup, -1, folder->log_fd, folder->log_fd, &fd, &target_fd, 1, out, NULL,
        NULL, NULL, &failure);
    close(fd);
    return started || error_set(err, ERROR_UNAVAILABLE, "%s", failure->message);
}

bool postgres_folder_run(const PostgresFolder *folder, const char *const *argv, Error *err)
{
    pid_t pid = 0;
    int status = 0;
    if (!postgres_folder_spawn(folder, argv, &pid, err))
        return false;
    if (TEMP_FAILURE_RETRY(waitpid(pid, &status, 0)) != pid || status != 0)
        return postgres_folder_blame(folder, argv[0], err);
    return true;
}

bool postgres_folder_blame(const PostgresFolder *folder, const char *program, Error *err)
{
    static const char *const markers[] = {"PANIC:  ", "FATAL:  ", "error: "};
    char tail[LOG_TAIL_BYTES + 1];
    off_t size = lseek(folder->log_fd, 0, SEEK_END);
    ssize_t length = pread(folder->log_fd, tail, LOG_TAIL_BYTES, MAX(size - LOG_TAIL_BYTES, 0));
    tail[MAX(length, 0)] = '\0';

    const char *complaint = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(markers); i++) {
        const char *found = g_strrstr(tail, markers[i]);
        if (found && (!complaint || found > complaint))
            complaint = found + strlen(markers[i]);
    }
    if (!complaint)
        complaint = "it gave no reason";
    return error_set(err, ERROR_UNAVAILABLE, "%s failed: %.*s (see %s/postgres.log)", program,
                     (int)strcspn(complaint, "\n"), complaint, folder->data_dir);
}
