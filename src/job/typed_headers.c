/* job/typed_headers.c: a blank that nobody sees must not make another header. */
#include "job/typed_headers.h"

#include "base/text/blanks.h"
#include "protobuf/proto.h"

#include <string.h>

static char *trimmed(Arena *arena, const char *text, size_t size)
{
    return blanks_trim(arena_copy(arena, text, size));
}

static const char *read_text(Arena *arena, const char *typed)
{
    char *text = trimmed(arena, typed, strlen(typed));
    size_t size = strlen(text);
    if (size < 2 || text[0] != '"' || text[size - 1] != '"')
        return text;
    bool keeps_blanks = strlen(trimmed(arena, text + 1, size - 2)) < size - 2;
    return keeps_blanks ? arena_copy(arena, text + 1, size - 2) : text;
}

bool header_setting_parse(Arena *arena, const char *line, HeaderSetting **out, Error *err)
{
    if (!g_utf8_validate(line, -1, NULL))
        return error_set(err, ERROR_INVALID, "takes UTF-8 text");
    const char *equals = strchr(line, '=');
    const char *colon = strstr(line, ": ");
    const char *sign = colon && (!equals || colon < equals) ? colon : equals;
    if (!sign)
        return error_set(err, ERROR_INVALID, "takes NAME=TEXT, not \"%s\"", line);
    *out = PROTO_NEW(arena, header_setting);
    (*out)->name = trimmed(arena, line, (size_t)(sign - line));
    (*out)->text = read_text(arena, sign + 1);
    return true;
}

bool typed_headers_resolve(Arena *arena, const PlanReplayRequest *request,
                           const PlanReplayRequest **out, Error *err)
{
    const Repair *given = request->repair ? request->repair : PROTO_NEW(arena, repair);
    Repair *repair = arena_copy(arena, given, sizeof *given);
    repair->remove_headers = ARENA_NEW(arena, const char *, given->n_remove_headers);
    for (size_t i = 0; i < given->n_remove_headers; i++)
        repair->remove_headers[i] =
            trimmed(arena, given->remove_headers[i], strlen(given->remove_headers[i]));
    repair->n_set_headers += request->n_set_header_lines;
    repair->set_headers = ARENA_NEW(arena, HeaderSetting *, repair->n_set_headers);
    HeaderSetting **setting = repair->set_headers;
    for (size_t i = 0; i < given->n_set_headers; i++, setting++) {
        *setting = arena_copy(arena, given->set_headers[i], sizeof **setting);
        (*setting)->name = trimmed(arena, (*setting)->name, strlen((*setting)->name));
    }
    for (size_t i = 0; i < request->n_set_header_lines; i++, setting++)
        if (!header_setting_parse(arena, request->set_header_lines[i], setting, err)) {
            Error why = *err;
            return error_set(err, why.code, "a header to set %s", why.message);
        }
    PlanReplayRequest *resolved = arena_copy(arena, request, sizeof *request);
    resolved->repair = request->repair || repair->n_set_headers > 0 ? repair : NULL;
    resolved->n_set_header_lines = 0;
    *out = resolved;
    return true;
}
