/* net/login_request.h: what all requests for a token or for credentials share. Each failure is
 * ERROR_UNAVAILABLE when another try may help, and otherwise ERROR_CONFLICT. */
#pragma once
#include "net/http_client.h"

typedef struct {
    const char *value;
    int64_t expires_us;
} BearerToken;

/* Adds "&name=value", escaped; nothing when `value` is NULL. */
void form_append(GString *form, const char *name, const char *value);

/* It sets the request's limits. True for an answer of any status. */
MUST_USE bool login_request_send(HttpRequest request, Arena *arena, HttpAnswer *out, Error *err);
/* Sets `err` for an answer other than 200. The server's `code`, which may be NULL, is quoted only
 * if it is a plain word. Returns false. */
bool login_request_refused(const char *server, long status, const char *code, Error *err);
/* A string or a number in a JSON object, as text. NULL when there is none, or it is empty. */
const char *login_answer_field(Arena *arena, Bytes json, const char *name);
