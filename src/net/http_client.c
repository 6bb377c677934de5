/* net/http_client.c: one libcurl handle. */
#include "net/http_client.h"

#include "base/clock.h"

#include <curl/curl.h>
#include <string.h>

struct HttpClient {
    CURL *curl;
};

typedef struct curl_slist CurlList;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CurlList, curl_slist_free_all)

typedef struct {
    GString *bytes;
    size_t limit;
} Download;

HttpClient *http_client_new(void)
{
    HttpClient *client = g_new0(HttpClient, 1);
    client->curl = curl_easy_init();
    g_assert(client->curl);
    return client;
}

void http_client_free(HttpClient *client)
{
    if (!client)
        return;
    curl_easy_cleanup(client->curl);
    g_free(client);
}

static size_t receive(char *data, size_t item_size, size_t count, void *context)
{
    Download *download = context;
    size_t size = item_size * count;
    if (size > download->limit - download->bytes->len)
        return 0;
    g_string_append_len(download->bytes, data, (gssize)size);
    return size;
}

static void set_method(CURL *curl, const HttpRequest *request)
{
    if (!g_str_equal(request->method, "GET")) {
        Bytes body = request->body;
        curl_easy_setopt(curl, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)body.len);
        curl_easy_setopt(curl, CURLOPT_POSTFIELDS, body.len ? (const char *)body.data : "");
        curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, request->method);
    }
}

static int check_stopping(void *stopping, curl_off_t to_get G_GNUC_UNUSED,
                          curl_off_t got G_GNUC_UNUSED, curl_off_t to_send G_GNUC_UNUSED,
                          curl_off_t sent G_GNUC_UNUSED)
{
    return atomic_load((atomic_bool *)stopping);
}

static void set_extras(CURL *curl, const HttpRequest *request)
{
    if (request->aws.scope) {
        curl_easy_setopt(curl, CURLOPT_AWS_SIGV4, request->aws.scope);
        curl_easy_setopt(curl, CURLOPT_USERNAME, request->aws.key_id);
        curl_easy_setopt(curl, CURLOPT_PASSWORD, request->aws.secret);
    }
    if (request->own_connection) {
        curl_easy_setopt(curl, CURLOPT_FRESH_CONNECT, 1L);
        curl_easy_setopt(curl, CURLOPT_FORBID_REUSE, 1L);
    }
    if (request->no_proxy)
        curl_easy_setopt(curl, CURLOPT_PROXY, "");
    if (request->authorities) {
        bool is_folder = g_file_test(request->authorities, G_FILE_TEST_IS_DIR);
        curl_easy_setopt(curl, CURLOPT_CAPATH, is_folder ? request->authorities : NULL);
        curl_easy_setopt(curl, CURLOPT_CAINFO, is_folder ? NULL : request->authorities);
    }
    if (request->stopping) {
        curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, check_stopping);
        curl_easy_setopt(curl, CURLOPT_XFERINFODATA, request->stopping);
        curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
    }
}

static bool explain(CURL *curl, CURLcode code, const HttpRequest *request, Arena *arena, Error *err)
{
    long sent = 0;
    curl_easy_getinfo(curl, CURLINFO_REQUEST_SIZE, &sent);
    if (code == CURLE_UNSUPPORTED_PROTOCOL && sent == 0)
        return error_set(err, ERROR_INVALID, "the URL must begin with http:// or https://");
    if (code == CURLE_URL_MALFORMAT)
        return error_set(err, ERROR_INVALID, "the URL is malformed");
    if (code == CURLE_WRITE_ERROR)
        return error_set(err, ERROR_TOO_LARGE, "the answer is larger than %zu bytes",
                         request->answer_bytes_max);
    if (code == CURLE_OPERATION_TIMEDOUT && sent > 0)
        return error_set(err, ERROR_DEADLINE, "no answer within %s",
                         duration_format(arena, request->timeout_us));
    return error_set(err, sent > 0 ? ERROR_IN_DOUBT : ERROR_UNAVAILABLE, "%s",
                     curl_easy_strerror(code));
}

bool http_client_send(HttpClient *client, const HttpRequest *request, Arena *arena, HttpAnswer *out,
                      Error *err)
{
    /* Without this, libcurl waits a second for leave to send a large body. But it would sign
     * the line and not send it. */
    g_autoptr(CurlList) headers = request->aws.scope ? NULL : curl_slist_append(NULL, "Expect:");
    for (const char *const *header = request->headers; header && *header; header++) {
        if (strpbrk(*header, "\r\n"))
            return error_set(err, ERROR_INVALID, "an HTTP header holds a line break");
        headers = curl_slist_append(headers, *header);
    }
    g_autoptr(GString) bytes = g_string_new(NULL);
    Download download = {bytes, request->answer_bytes_max};
    CURL *curl = client->curl;
    curl_easy_reset(curl);
    curl_easy_setopt(curl, CURLOPT_URL, request->url);
    curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, "http,https");
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_TIMEOUT_MS, (long)MAX(request->timeout_us / MILLISECOND_US, 1));
    curl_easy_setopt(curl, CURLOPT_USERAGENT, "dlo/" DLO_VERSION);
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, receive);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, &download);
    curl_easy_setopt(curl, CURLOPT_SSLCERT, request->certificate_file);
    curl_easy_setopt(curl, CURLOPT_SSLKEY, request->key_file);
    curl_easy_setopt(curl, CURLOPT_KEYPASSWD, request->key_password);
    set_method(curl, request);
    set_extras(curl, request);

    CURLcode code = curl_easy_perform(curl);
    if (code != CURLE_OK)
        return explain(curl, code, request, arena, err);
    curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &out->status);
    const char *location = NULL;
    curl_easy_getinfo(curl, CURLINFO_REDIRECT_URL, &location);
    out->location = location ? arena_strdup(arena, location) : NULL;
    out->body = bytes_copy(arena, bytes_of(bytes->str, bytes->len));
    return true;
}
