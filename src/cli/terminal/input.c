/* cli/terminal/input.c: bounded reads, and prompts. */
#include "cli/terminal/input.h"

#include "cli/terminal/interrupt.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

static bool read_all(Arena *arena, FILE *file, size_t limit, Bytes *out, Error *err)
{
    g_autoptr(GString) content = g_string_new(NULL);
    char block[65536];
    for (size_t size; content->len <= limit && (size = fread(block, 1, sizeof block, file)) > 0;)
        g_string_append_len(content, block, (gssize)size);
    if (ferror(file))
        return error_set(err, ERROR_NOT_FOUND, "%s", g_strerror(errno));
    if (content->len > limit)
        return error_set(err, ERROR_TOO_LARGE, "it is larger than the limit of %s",
                         text_plural(arena, limit, "byte"));
    *out = bytes_of(arena_copy(arena, content->str, content->len), content->len);
    return true;
}

bool input_read(Arena *arena, const char *path, size_t limit, Bytes *out, Error *err)
{
    if (g_str_equal(path, "-"))
        return read_all(arena, stdin, limit, out, err) || error_wrap(err, "cannot read stdin");
    FILE *file = fopen(path, "rbe");
    if (!file)
        return error_set(err, ERROR_NOT_FOUND, "cannot read %s: %s", path, g_strerror(errno));
    bool ok = read_all(arena, file, limit, out, err);
    (void)fclose(file);
    return ok || error_wrap(err, "cannot read %s", path);
}

bool input_is_interactive(void)
{
    return isatty(STDIN_FILENO) && isatty(STDERR_FILENO);
}

const char *input_ask(Cli *cli, const char *question)
{
    /* What the question is about must be on the screen. A failure shows when the run ends. */
    Error ignored;
    if (!output_flush(cli->out, &ignored))
        return "";
    output_styled(cli->messages, STYLE_BOLD, "%s ", question);
    char *line = NULL;
    size_t capacity = 0;
    bool answered = getline(&line, &capacity, stdin) > 0;
    if (!answered)
        output_newline(cli->messages);
    g_autofree char *answer = g_ascii_strdown(answered ? g_strstrip(line) : "", -1);
    free(line);
    return arena_strdup(cli->arena, answer);
}

bool input_confirm(Cli *cli, const char *question, Error *err)
{
    if (interrupt_count() > 0)
        return error_set(err, ERROR_CANCELLED, "interrupted; nothing was changed");
    if (flag_is_set(cli, "yes"))
        return true;
    if (!input_is_interactive())
        return error_set(err, ERROR_INVALID,
                         "nothing was changed: there is no terminal to ask on, so pass --yes");
    const char *answer = input_ask(cli, arena_printf(cli->arena, "%s [y/N]", question));
    return g_str_equal(answer, "y") || g_str_equal(answer, "yes") ||
           error_set(err, ERROR_CANCELLED, "cancelled; nothing was changed");
}
