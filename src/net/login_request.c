/* net/login_request.c: a short request whose answer holds secrets. */
#include "net/login_request.h"

#include "base/clock.h"
#include "json/pointer.h"

#include <string.h>

enum {
    TIMEOUT_S = 10,
    ANSWER_BYTES_MAX = 1 << 20,
    CODE_BYTES_MAX = 40,
};

void form_append(GString *form, const char *name, const char *value)
{
    if (!value)
        return;
    g_string_append_printf(form, "&%s=", name);
    g_string_append_uri_escaped(form, value, NULL, false);
}

bool login_request_send(HttpRequest request, Arena *arena, HttpAnswer *out, Error *err)
{
    request.timeout_us = TIMEOUT_S * SECOND_US;
    request.answer_bytes_max = ANSWER_BYTES_MAX;
    g_autoptr(HttpClient) client = http_client_new();
    if (http_client_send(client, &request, arena, out, err))
        return true;
    /* Asking twice does no harm, so nothing is in doubt. */
    bool lasts = err->code == ERROR_INVALID || err->code == ERROR_TOO_LARGE;
    err->code = lasts ? ERROR_CONFLICT : ERROR_UNAVAILABLE;
    return false;
}

static bool is_plain_word(const char *text)
{
    for (const char *c = text; *c; c++)
        if (!g_ascii_isalpha(*c) && *c != '_')
            return false;
    return strlen(text) <= CODE_BYTES_MAX;
}

bool login_request_refused(const char *server, long status, const char *code, Error *err)
{
    bool passes = status >= 500 || status == 429 || status == 408;
    bool quoted = code && is_plain_word(code);
    return error_set(err, passes ? ERROR_UNAVAILABLE : ERROR_CONFLICT, "%s answered %ld%s%s",
                     server, status, quoted ? " " : "", quoted ? code : "");
}

const char *login_answer_field(Arena *arena, Bytes json, const char *name)
{
    JsonValue root;
    JsonMember member;
    if (!json_scan(json, &root) || root.data[0] != '{' ||
        json_step_find(root, bytes_of_string(name), &member) == 0 ||
        (member.value.data[0] != '"' && !g_ascii_isdigit(member.value.data[0])))
        return NULL;
    Bytes text = json_text(arena, member.value);
    return text.len > 0 ? bytes_to_text(arena, text) : NULL;
}
