/* net/http_client.h: HTTP and HTTPS requests, bounded in time and size. Redirects are not
 * followed. A client keeps its connections, and belongs to one thread at a time. */
#pragma once
#include "base/bytes.h"
#include "base/error.h"

#include <stdatomic.h>
#include <stdint.h>

typedef struct HttpClient HttpClient;

typedef struct {
    const char *method;
    const char *url;            /* It may hold a secret, so no error repeats it. */
    const char *const *headers; /* Each "Name: value"; ends with NULL. Or NULL. */
    Bytes body;                 /* Not sent with GET. */
    int64_t timeout_us;         /* For the whole exchange. */
    size_t answer_bytes_max;
    const char *certificate_file; /* The client's own, in PEM, and its key. Or NULL. */
    const char *key_file;
    const char *key_password;
    /* With a `scope`, such as "aws:amz:us-east-1:s3", it is signed with Signature Version 4. */
    struct {
        const char *scope;
        const char *key_id;
        const char *secret;
    } aws;
    atomic_bool *stopping; /* Once true, the request is given up within a second. Or NULL. */
    /* When a kept connection breaks, libcurl sends the request again and tells only of the second
     * answer. This rules that out. */
    bool own_connection;
    bool no_proxy;           /* Whatever http_proxy and its like say. */
    const char *authorities; /* A file or a folder of those to trust. NULL for the system's. */
} HttpRequest;

typedef struct {
    long status;
    Bytes body;           /* A NUL follows it. */
    const char *location; /* The whole URL that a redirect leads to; or NULL. */
} HttpAnswer;

HttpClient *http_client_new(void);
void http_client_free(HttpClient *client);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HttpClient, http_client_free)

/* True for an answer of any status. ERROR_UNAVAILABLE means that nothing was sent; after
 * ERROR_DEADLINE, ERROR_TOO_LARGE or ERROR_IN_DOUBT the server may have acted. */
MUST_USE bool http_client_send(HttpClient *client, const HttpRequest *request, Arena *arena,
                               HttpAnswer *out, Error *err);
