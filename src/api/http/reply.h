/* api/http/reply.h: an answer to an HTTP request. */
#pragma once
#include "base/bytes.h"
#include "base/error.h"

typedef struct {
    unsigned status;
    const char *content_type;
    Bytes body; /* Must last as long as the request's arena. */
    struct {
        const char *name;
        const char *value;
    } header;             /* One more, or NULL. */
    const char *caching;  /* Cache-Control; NULL is "no-store". */
    const char *may_call; /* Other origins that a page may call, between spaces; or NULL. */
} HttpReply;

HttpReply http_reply_text(unsigned status, const char *text);
/* As the Connect protocol tells an error. A `status` of 0 is the one that the error's code has. */
HttpReply http_reply_error(Arena *arena, unsigned status, const Error *err);

struct MHD_Connection;
/* With the headers that keep a browser safe. False when the connection must be dropped. */
bool http_reply_send(struct MHD_Connection *connection, const HttpReply *reply);
