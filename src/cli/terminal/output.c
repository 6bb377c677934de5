/* cli/terminal/output.c: safe writes, colour, and the status line. */
#include "cli/terminal/output.h"

#include "protobuf/json.h"

#include <errno.h>
#include <stdarg.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum {
    BAR_COLUMNS = 20
};

static const char *const style_codes[] = {
    [STYLE_BOLD] = "\033[1m",   [STYLE_DIM] = "\033[2m",     [STYLE_RED] = "\033[31m",
    [STYLE_GREEN] = "\033[32m", [STYLE_YELLOW] = "\033[33m",
};

/* Declares `text`: the variable arguments after `format`, formatted. */
#define FORMAT_INTO(text, format)                                                                  \
    va_list arguments;                                                                             \
    va_start(arguments, format);                                                                   \
    g_autofree char *text = g_strdup_vprintf(format, arguments);                                   \
    va_end(arguments)

Output output_of(FILE *file)
{
    Output out = {.file = file};
    out.is_terminal = isatty(fileno(file)) && g_strcmp0(g_getenv("TERM"), "dumb") != 0;
    const char *no_colour = g_getenv("NO_COLOR");
    out.has_colour = out.is_terminal && (!no_colour || *no_colour == '\0');
    struct winsize size;
    if (out.is_terminal && ioctl(fileno(file), TIOCGWINSZ, &size) == 0)
        out.width = size.ws_col;
    return out;
}

static void put(Output *out, Bytes bytes)
{
    if (!out->write_errno && bytes.len > 0 && fwrite(bytes.data, bytes.len, 1, out->file) != 1)
        out->write_errno = errno;
}

void output_clear_status(Output *out)
{
    if (out->has_status)
        put(out, BYTES("\r\033[K"));
    out->has_status = false;
}

void output_bytes(Output *out, Bytes bytes)
{
    output_clear_status(out);
    put(out, bytes);
}

static void put_safe(Output *out, Style style, const char *text, const char *end)
{
    bool is_styled = out->has_colour && style != STYLE_PLAIN && *text != '\0';
    g_autoptr(GString) safe = g_string_new(is_styled ? style_codes[style] : "");
    text_append_safe(safe, bytes_of_string(text));
    g_string_append(safe, is_styled ? "\033[0m" : "");
    g_string_append(safe, end);
    output_bytes(out, bytes_of(safe->str, safe->len));
}

void output_line(Output *out, const char *format, ...)
{
    FORMAT_INTO(text, format);
    put_safe(out, STYLE_PLAIN, text, "\n");
}

void output_styled(Output *out, Style style, const char *format, ...)
{
    FORMAT_INTO(text, format);
    put_safe(out, style, text, "");
}

void output_warning(Output *out, const char *format, ...)
{
    FORMAT_INTO(text, format);
    put_safe(out, STYLE_YELLOW, "warning:", " ");
    put_safe(out, STYLE_PLAIN, text, "\n");
}

void output_newline(Output *out)
{
    output_bytes(out, BYTES("\n"));
}

void output_json(Output *out, const void *message)
{
    g_autoptr(GString) json = g_string_new(NULL);
    proto_json_append(json, message, PROTO_JSON_CLI);
    put_safe(out, STYLE_PLAIN, json->str, "\n");
}

void output_status(Output *out, const char *format, ...)
{
    if (!out->is_terminal)
        return;
    FORMAT_INTO(text, format);
    g_autoptr(Arena) arena = arena_new();
    const char *line = text_line(arena, bytes_of_string(text));
    /* Cut it to the terminal's width: a status line that wrapped could not be erased. */
    if (out->width > 0)
        line = text_fit(arena, line, out->width - 1);
    put(out, bytes_of_string(arena_printf(arena, "\r%s\033[K", line)));
    out->has_status = true;
}

void output_progress(Output *out, uint64_t done, uint64_t total, const char *detail)
{
    g_autoptr(Arena) arena = arena_new();
    unsigned percent = done >= total ? 100 : (unsigned)(done * 100 / total);
    char bar[BAR_COLUMNS + 1] = "";
    for (unsigned i = 0; i < BAR_COLUMNS; i++)
        bar[i] = i < percent * BAR_COLUMNS / 100 ? '#' : '-';
    output_status(out, "[%s] %3u%%  %s of %s  %s", bar, percent, text_count(arena, done),
                  text_count(arena, total), detail);
}

bool output_flush(Output *out, Error *err)
{
    if (!out->write_errno && fflush(out->file) != 0)
        out->write_errno = errno;
    return !out->write_errno || error_set(err, ERROR_UNAVAILABLE, "cannot write the output: %s",
                                          g_strerror(out->write_errno));
}
