/* base/error.c: building errors, and the one table of their statuses. */
#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>

static const ErrorStatus statuses[] = {
    [ERROR_INVALID] = {3, 400, "invalid_argument", 2},
    [ERROR_NOT_FOUND] = {5, 404, "not_found", 1},
    [ERROR_CONFLICT] = {9, 400, "failed_precondition", 1},
    [ERROR_TOO_LARGE] = {8, 429, "resource_exhausted", 1},
    [ERROR_CORRUPT] = {15, 500, "data_loss", 1},
    [ERROR_INTERNAL] = {13, 500, "internal", 1},
    [ERROR_UNAVAILABLE] = {14, 503, "unavailable", 1},
    [ERROR_IN_DOUBT] = {14, 503, "unavailable", 1},
    [ERROR_CANCELLED] = {1, 499, "canceled", 1},
    [ERROR_DEADLINE] = {4, 504, "deadline_exceeded", 1},
    [ERROR_UNAUTHENTICATED] = {16, 401, "unauthenticated", 1},
    [ERROR_FORBIDDEN] = {7, 403, "permission_denied", 1},
    [ERROR_UNIMPLEMENTED] = {12, 501, "unimplemented", 1},
};

/* Quoted input may be any bytes, and cutting to size may split a character. */
static void set_message(Error *err, char *text)
{
    for (const char *bad = text; !g_utf8_validate(bad, -1, &bad);)
        text[bad - text] = '?';
    g_strlcpy(err->message, text, sizeof err->message);
}

bool error_set(Error *err, ErrorCode code, const char *format, ...)
{
    char text[sizeof err->message];
    va_list arguments;
    va_start(arguments, format);
    g_vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    err->code = code;
    set_message(err, text);
    return false;
}

bool error_wrap(Error *err, const char *format, ...)
{
    char context[sizeof err->message];
    va_list arguments;
    va_start(arguments, format);
    g_vsnprintf(context, sizeof context, format, arguments);
    va_end(arguments);
    return error_set(err, err->code, "%s: %s", context, err->message);
}

ErrorStatus error_status(ErrorCode code)
{
    g_assert(code >= ERROR_INVALID && code < G_N_ELEMENTS(statuses));
    return statuses[code];
}

ErrorCode error_code_of_grpc_status(int grpc_status)
{
    for (ErrorCode code = ERROR_INVALID; code < G_N_ELEMENTS(statuses); code++)
        if (statuses[code].grpc_status == grpc_status)
            return code;
    return ERROR_INTERNAL;
}
