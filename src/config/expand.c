/* config/expand.c: putting variables and secret files into a value. */
#include "config/expand.h"

#include <string.h>

#define BOM "\xef\xbb\xbf"

const char *config_resolve_path(Arena *arena, const ConfigNode *node, char **environment,
                                const char *path)
{
    const char *home = g_environ_getenv(environment, "HOME");
    if (home && g_str_has_prefix(path, "~/"))
        return arena_printf(arena, "%s%s", home, path + 1);
    if (!node->folder || g_path_is_absolute(path) || strcmp(node->folder, ".") == 0)
        return path;
    return arena_printf(arena, "%s/%s", node->folder, path);
}

/* Without what editors and `echo` add: a BOM, and line ends after the secret. */
static bool append_file(Arena *arena, const char *path, GString *out, Error *err)
{
    char *text = NULL;
    size_t size = 0;
    if (!config_file_read(arena, path, &text, &size, err))
        return false;
    if (strlen(text) != size)
        return error_set(err, ERROR_INVALID, "%s holds NUL; save it as UTF-8 text", path);
    while (size > 0 && (text[size - 1] == '\n' || text[size - 1] == '\r'))
        text[--size] = '\0';
    g_string_append(out, text + (g_str_has_prefix(text, BOM) ? strlen(BOM) : 0));
    return true;
}

static bool append_variable(char *name, char **environment, GString *out, Error *err)
{
    char *end = name + strspn(name, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_");
    const char *fallback = g_str_has_prefix(end, ":-") ? end + 2 : NULL;
    if (end == name || (*end != '\0' && !fallback) || (fallback && strstr(fallback, "${")))
        return error_set(err, ERROR_INVALID,
                         "write ${NAME}, ${NAME:-default} or ${file:PATH}, or $${ for a plain ${");
    *end = '\0';
    const char *value = g_environ_getenv(environment, name);
    if (!value && !fallback)
        return error_set(err, ERROR_INVALID,
                         "the variable %s is not set; set it, or write ${%s:-default}", name, name);
    g_string_append(out, value && (*value || !fallback) ? value : fallback);
    return true;
}

static bool append_reference(Arena *arena, const ConfigNode *node, char *reference,
                             char **environment, GString *out, Error *err)
{
    if (!g_str_has_prefix(reference, "file:"))
        return append_variable(reference, environment, out, err);
    const char *path = config_resolve_path(arena, node, environment, reference + strlen("file:"));
    return append_file(arena, path, out, err);
}

bool config_expand(Arena *arena, const ConfigNode *node, char **environment, const char **text,
                   Error *err)
{
    g_autoptr(GString) out = g_string_new("");
    for (const char *at = node->text; *at != '\0'; at++) {
        if (strncmp(at, "$${", 3) == 0) {
            g_string_append_c(out, *at++);
        } else if (strncmp(at, "${", 2) != 0) {
            g_string_append_c(out, *at);
        } else {
            const char *end = strchr(at, '}');
            if (!end)
                return error_set(err, ERROR_INVALID,
                                 "a ${ is not closed; write $${ for a plain ${");
            char *reference = arena_copy(arena, at + 2, (size_t)(end - at - 2));
            if (!append_reference(arena, node, reference, environment, out, err))
                return false;
            at = end;
        }
        if (out->len > CONFIG_BYTES_MAX)
            return error_set(err, ERROR_INVALID, "the value is larger than the limit of 1 MiB");
    }
    *text = strcmp(out->str, node->text) == 0 ? node->text : arena_strdup(arena, out->str);
    return true;
}
