/* api/http/console.c: answers from the embedded table, so no path reaches the file system. */
#include "api/http/console.h"

#include "embedded/console.h"

#include <string.h>

static const char *const content_types[][2] = {
    {".html", "text/html; charset=utf-8"},
    {".js", "text/javascript; charset=utf-8"},
    {".css", "text/css; charset=utf-8"},
    {".svg", "image/svg+xml"},
};

static bool find_file(const char *name, HttpReply *out)
{
    const EmbeddedFile *file = console_files;
    while (file->name && strcmp(file->name, name) != 0)
        file++;
    for (size_t i = 0; file->name && i < G_N_ELEMENTS(content_types); i++)
        if (g_str_has_suffix(name, content_types[i][0])) {
            *out = (HttpReply){.status = 200,
                               .content_type = content_types[i][1],
                               .body = {.len = file->size, .data = (uint8_t *)file->content}};
            return true;
        }
    return false;
}

HttpReply console_get_page(const PortContext *context G_GNUC_UNUSED, Arena *arena G_GNUC_UNUSED,
                           const char *path G_GNUC_UNUSED)
{
    HttpReply reply;
    if (find_file("index.html", &reply))
        return reply;
    return http_reply_text(200, "dlo is running, but this build has no console.\n"
                                "To add it, install Node.js and npm, and run scripts/build.\n"
                                "The API and the command line work without it.\n");
}

HttpReply console_get_asset(const PortContext *context G_GNUC_UNUSED, Arena *arena G_GNUC_UNUSED,
                            const char *path)
{
    HttpReply reply;
    if (!find_file(path + strlen("/assets/"), &reply))
        return http_reply_text(404, "not found\n");
    /* An asset's name holds a hash of its content. */
    reply.caching = "public, max-age=31536000, immutable";
    return reply;
}
