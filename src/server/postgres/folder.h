/* server/postgres/folder.h: the embedded PostgreSQL's files, and running programs on them.
 *
 *   DATA_DIR/lock            held by the one dlo that uses the folder
 *   DATA_DIR/postgres.log
 *   DATA_DIR/postgres/       the socket, and the cluster in data/; private to PostgreSQL's account
 */
#pragma once
#include "base/error.h"

#include <sys/types.h>

/* How a child names DATA_DIR/postgres. Unlike the real path, this always fits a socket address,
 * and needs no right to enter the folders above it, such as /root. */
#define POSTGRES_FOLDER_IN_CHILD "/proc/self/fd/3"

typedef struct {
    char *data_dir;
    char *path; /* The same short name of DATA_DIR/postgres, for this process. */
    int fd, lock_fd, log_fd;
    uid_t uid; /* The account that children run as: never root, which PostgreSQL refuses. */
    gid_t gid;
} PostgresFolder;

MUST_USE bool postgres_folder_open(const char *data_dir, PostgresFolder **out, Error *err);
void postgres_folder_close(PostgresFolder *folder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PostgresFolder, postgres_folder_close)

/* The text of a file under DATA_DIR/postgres, for the caller to free, or NULL. */
char *postgres_folder_read(const PostgresFolder *folder, const char *name);

/* Returns once no child, of this dlo or of one that was killed, is left on the folder. */
MUST_USE bool postgres_folder_wait_until_idle(const PostgresFolder *folder, Error *err);

/* Starts a child that gets SIGINT when the calling thread ends. The caller reaps it. */
MUST_USE bool postgres_folder_spawn(const PostgresFolder *folder, const char *const *argv,
                                    pid_t *out, Error *err);

/* Runs a child to its end. */
MUST_USE bool postgres_folder_run(const PostgresFolder *folder, const char *const *argv,
                                  Error *err);

/* Sets `err` to the last complaint in the log, and returns false. */
bool postgres_folder_blame(const PostgresFolder *folder, const char *program, Error *err);
