/* api/http/reply.c: building answers and handing them to libmicrohttpd. */
#include "api/http/reply.h"

#include "json/encode.h"

#include <microhttpd.h>

#define CONTENT_POLICY                                                                             \
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; "              \
    "font-src 'self'; connect-src 'self'%s%s; base-uri 'none'; form-action 'none'; "               \
    "frame-ancestors 'none'"

static const char *const safety_headers[][2] = {
    {"X-Content-Type-Options", "nosniff"},
    {"Referrer-Policy", "same-origin"},
    {"Cross-Origin-Resource-Policy", "same-origin"},
};

HttpReply http_reply_text(unsigned status, const char *text)
{
    return (HttpReply){.status = status,
                       .content_type = "text/plain; charset=utf-8",
                       .body = bytes_of_string(text)};
}

HttpReply http_reply_error(Arena *arena, unsigned status, const Error *err)
{
    g_autoptr(GString) message = g_string_new(NULL);
    json_append_string(message, bytes_of_string(err->message));
    HttpReply reply = {
        .status = status != 0 ? status : error_status(err->code).http_status,
        .content_type = "application/json",
        .body = bytes_of_string(arena_printf(arena, "{\"code\":\"%s\",\"message\":%s}",
                                             error_status(err->code).name, message->str)),
    };
    if (err->code == ERROR_UNAUTHENTICATED) {
        reply.header.name = "WWW-Authenticate";
        reply.header.value = "Bearer";
    }
    return reply;
}

bool http_reply_send(struct MHD_Connection *connection, const HttpReply *reply)
{
    struct MHD_Response *response =
        MHD_create_response_from_buffer(reply->body.len, reply->body.data, MHD_RESPMEM_PERSISTENT);
    if (!response)
        return false;
    MHD_add_response_header(response, "Content-Type", reply->content_type);
    MHD_add_response_header(response, "Cache-Control",
                            reply->caching ? reply->caching : "no-store");
    if (reply->header.name)
        MHD_add_response_header(response, reply->header.name, reply->header.value);
    g_autofree char *policy = g_strdup_printf(CONTENT_POLICY, reply->may_call ? " " : "",
                                              reply->may_call ? reply->may_call : "");
    MHD_add_response_header(response, "Content-Security-Policy", policy);
    for (size_t i = 0; i < G_N_ELEMENTS(safety_headers); i++)
        MHD_add_response_header(response, safety_headers[i][0], safety_headers[i][1]);
    bool queued = MHD_queue_response(connection, reply->status, response) == MHD_YES;
    MHD_destroy_response(response);
    return queued;
}
