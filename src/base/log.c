/* base/log.c: one line for each event, written in one call so that threads do not mix. */
#include "base/log.h"

#include "base/bytes.h"

#include <inttypes.h>
#include <jansson.h>
#include <stdio.h>
#include <unistd.h>

static void append_json(GString *line, const char *time, const char *level, const char *message,
                        const LogField *fields)
{
    g_autoptr(Arena) arena = arena_new();
    json_auto_t *entry = json_pack("{ssssss}", "time", time, "level", level, "message", message);
    for (const LogField *field = fields; field->name; field++)
        json_object_set_new(entry, field->name,
                            field->text
                                ? json_string(bytes_to_text(arena, bytes_of_string(field->text)))
                                : json_integer(field->number));
    g_autofree char *text = json_dumps(entry, JSON_COMPACT);
    g_string_append(line, text);
}

/* Values may come from senders, so a terminal must not obey them. */
static void append_quoted(GString *line, const char *value)
{
    g_autofree char *text = g_utf8_make_valid(value, -1);
    g_string_append_c(line, '"');
    for (const char *at = text; *at != '\0'; at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);
        if (g_unichar_isprint(character))
            g_string_append_unichar(line, character);
        else
            g_string_append_printf(line, "\\u%04x", character);
    }
    g_string_append_c(line, '"');
}

static void append_text(GString *line, const char *time, const char *level, const char *message,
                        const LogField *fields)
{
    g_string_append_printf(line, "%s %-5s %s", time, level, message);
    for (const LogField *field = fields; field->name; field++) {
        g_string_append_printf(line, " %s=", field->name);
        if (field->text)
            append_quoted(line, field->text);
        else
            g_string_append_printf(line, "%" PRId64, field->number);
    }
}

void log_write(const char *level, const char *message, const LogField *fields)
{
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    g_autofree char *time = g_date_time_format(now, "%FT%T.%fZ");
    g_autoptr(GString) line = g_string_new(NULL);
    (isatty(STDERR_FILENO) ? append_text : append_json)(line, time, level, message, fields);
    g_string_append_c(line, '\n');
    (void)fputs(line->str, stderr);
}
