/* cli/login/saved.c: the files in ~/.config/dlo/logins. */
#include "cli/login/saved.h"

#include "base/clock.h"
#include "cli/terminal/input.h"
#include "net/url.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

static char *folder_path(void)
{
    return g_build_filename(g_get_user_config_dir(), "dlo", "logins", NULL);
}

const char *login_path(Arena *arena, const char *server)
{
    g_autofree char *folder = folder_path();
    g_autofree char *name = g_uri_escape_string(server, ":", false);
    return arena_printf(arena, "%s/%s.json", folder, name);
}

static const char *copy_of(Arena *arena, const json_t *document, const char *name)
{
    const char *text = document_text(document, name);
    return text ? arena_strdup(arena, text) : NULL;
}

bool login_parse(Arena *arena, Bytes json, Login *out, Error *err)
{
    json_auto_t *document = document_parse(json);
    Login login = {
        .server = copy_of(arena, document, "server"),
        .uses_tls = !json_is_false(json_object_get(document, "tls")),
        .token_url = copy_of(arena, document, "tokenUrl"),
        .revocation_url = copy_of(arena, document, "revocationUrl"),
        .ca_file = copy_of(arena, document, "caFile"),
        .token = copy_of(arena, document, "token"),
        .refresh_token = copy_of(arena, document, "refreshToken"),
    };
    if (!offer_parse(arena, json, &login.offer, err) || !login.server || !login.token ||
        !login.token_url || !url_private_origin(arena, login.token_url) ||
        (login.revocation_url && !url_private_origin(arena, login.revocation_url)) ||
        !jwt_time(document, "renewAt", &login.renew_us) ||
        !jwt_time(document, "expiresAt", &login.expires_us))
        return error_set(err, ERROR_CORRUPT, "it is not a login that dlo saved");
    *out = login;
    return true;
}

bool login_load(Arena *arena, const char *server, Login *out, Error *err)
{
    const char *path = login_path(arena, server);
    struct stat file;
    if (stat(path, &file) != 0)
        return error_set(err, errno == ENOENT ? ERROR_NOT_FOUND : ERROR_CONFLICT, "%s: %s", path,
                         g_strerror(errno));
    if (file.st_uid != geteuid() || (file.st_mode & (S_IRWXG | S_IRWXO)) != 0)
        return error_set(err, ERROR_CONFLICT, "%s is open to other users", path);
    Bytes json;
    if (!input_read(arena, path, DOCUMENT_BYTES_MAX, &json, err))
        return false;
    if (!login_parse(arena, json, out, err))
        return error_wrap(err, "%s", path);
    return g_str_equal(out->server, server) ||
           error_set(err, ERROR_CONFLICT, "%s is the login of another server", path);
}

bool login_save(const Login *login, Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    json_auto_t *document = json_pack(
        "{ss sb ss ss ss ss ss* ss* ss ss* sI sI}", "server", login->server, "tls", login->uses_tls,
        "issuer", login->offer.issuer, "clientId", login->offer.client_id, "bearer",
        login->offer.bearer, "tokenUrl", login->token_url, "revocationUrl", login->revocation_url,
        "caFile", login->ca_file, "token", login->token, "refreshToken", login->refresh_token,
        "renewAt", (json_int_t)(login->renew_us / SECOND_US), "expiresAt",
        (json_int_t)(login->expires_us / SECOND_US));
    g_autofree char *folder = folder_path();
    g_autoptr(GError) failure = NULL;
    if (!document)
        return error_set(err, ERROR_INVALID, "cannot save the login: a name in it is not UTF-8");
    if (g_mkdir_with_parents(folder, S_IRWXU) != 0)
        return error_set(err, ERROR_CONFLICT, "cannot save the login in %s: %s", folder,
                         g_strerror(errno));
    return g_file_set_contents_full(login_path(arena, login->server),
                                    document_format(arena, document), -1,
                                    G_FILE_SET_CONTENTS_CONSISTENT, S_IRUSR | S_IWUSR, &failure) ||
           error_set(err, ERROR_CONFLICT, "cannot save the login: %s", failure->message);
}

bool login_remove(const char *server, Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    const char *path = login_path(arena, server);
    return unlink(path) == 0 || errno == ENOENT ||
           error_set(err, ERROR_CONFLICT, "cannot remove %s: %s", path, g_strerror(errno));
}

/* The folder, because each save replaces the file. Where it cannot be locked, the worst outcome is
 * a login that has to be made again. */
LoginLock login_lock(void)
{
    g_autofree char *folder = folder_path();
    int lock = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    while (lock >= 0 && flock(lock, LOCK_EX) != 0 && errno == EINTR)
        ;
    return lock;
}

void login_unlock(LoginLock lock)
{
    close(lock);
}
