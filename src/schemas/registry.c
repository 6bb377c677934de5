/* schemas/registry.c: a schema by its id, and then its references, depth first. */
#include "schemas/registry.h"

#include <inttypes.h>
#include <jansson.h>
#include <string.h>

enum {
    REFERENCES_MAX = 500,
    /* Of a schema with its references. An exported letter carries all of it. */
    SCHEMA_BYTES_MAX = 2 << 20,
    /* JSON's escapes make it longer. */
    ANSWER_BYTES_MAX = 2 * SCHEMA_BYTES_MAX
};

typedef json_t Answer;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Answer, json_decref)

typedef struct {
    const RegistryClient *client;
    Arena *arena;
    BodySchema *schema;
    GHashTable *seen; /* References, so that each is fetched once and a circle ends. */
    size_t bytes;
} Fetch;

const char *registry_address(Arena *arena, const Registry *registry)
{
    g_autoptr(GRegex) hidden = g_regex_new("(?<=://)[^/]*@|/*([?#].*)?$", 0, 0, NULL);
    g_autofree char *address = g_regex_replace_literal(hidden, registry->url, -1, 0, "", 0, NULL);
    return arena_strdup(arena, address);
}

static const char *url_of(Arena *arena, const Registry *registry, const char *path)
{
    size_t size = strcspn(registry->url, "?#");
    while (registry->url[size - 1] == '/')
        size--;
    return arena_printf(arena, "%.*s/%s", (int)size, registry->url, path);
}

/* NULL when the settings have no login. libcurl sends one that is in the URL. */
static const char *authorization_of(Arena *arena, const Registry *registry)
{
    if (!registry->user && !registry->password)
        return NULL;
    const char *login = arena_printf(arena, "%s:%s", registry->user ? registry->user : "",
                                     registry->password ? registry->password : "");
    g_autofree char *encoded = g_base64_encode((const guchar *)login, strlen(login));
    return arena_printf(arena, "Authorization: Basic %s", encoded);
}

static bool check_status(long status, Error *err)
{
    if (status == 200)
        return true;
    const char *hint = status == 401 || status == 403 ? ": check the user and the password"
                       : status / 100 == 3            ? ", a redirect, which dlo does not follow"
                                                      : "";
    return error_set(err, status == 404 ? ERROR_NOT_FOUND : ERROR_UNAVAILABLE,
                     "it answered HTTP %ld%s", status, hint);
}

/* Even when it fails, `*out` is the answer if that is JSON. */
static bool get(const RegistryClient *client, const char *path, Answer **out, Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    const Registry *registry = client->registry;
    const char *headers[] = {"Accept: application/vnd.schemaregistry.v1+json, application/json",
                             authorization_of(arena, registry), NULL};
    HttpRequest request = {.method = "GET",
                           .url = url_of(arena, registry, path),
                           .headers = headers,
                           .timeout_us = client->timeout_us,
                           .answer_bytes_max = ANSWER_BYTES_MAX,
                           .certificate_file = registry->cert_file,
                           .key_file = registry->key_file,
                           .stopping = client->stopping,
                           .authorities = registry->ca_file};
    HttpAnswer answer;
    if (!http_client_send(client->http, &request, arena, &answer, err)) {
        err->code = err->code == ERROR_TOO_LARGE ? ERROR_INVALID : ERROR_UNAVAILABLE;
        return false;
    }
    json_decref(*out);
    *out = json_loadb((const char *)answer.body.data, answer.body.len, 0, NULL);
    return check_status(answer.status, err) &&
           (json_is_string(json_object_get(*out, "schema")) ||
            error_set(err, ERROR_UNAVAILABLE, "its answer is not one of Confluent's API"));
}

static Bytes text_of(const Answer *answer)
{
    const json_t *text = json_object_get(answer, "schema");
    return bytes_of(json_string_value(text), json_string_length(text));
}

static bool choose_format(const Answer *answer, const char **format, Error *err)
{
    const char *type = json_string_value(json_object_get(answer, "schemaType"));
    type = type ? type : "avro";
    if (g_ascii_strcasecmp(type, "json") == 0)
        return error_set(err, ERROR_INVALID,
                         "it is a JSON Schema, and the body is no JSON object or array");
    *format = g_ascii_strcasecmp(type, "avro") == 0 ? "avro" : "protobuf";
    return g_ascii_strcasecmp(type, *format) == 0 ||
           error_set(err, ERROR_INVALID, "it is neither Avro nor protobuf");
}

static bool add_file(Fetch *fetch, const char *name, const Answer *answer, Error *err);

static bool add_reference(Fetch *fetch, const json_t *reference, Error *err)
{
    const char *name = json_string_value(json_object_get(reference, "name"));
    const char *subject = json_string_value(json_object_get(reference, "subject"));
    const json_t *version = json_object_get(reference, "version");
    /* A subject of dots would lead out of /subjects. */
    if (!name || !subject || subject[strspn(subject, ".")] == '\0' || !json_is_integer(version))
        return error_set(err, ERROR_INVALID, "a reference lacks its name, subject or version");
    g_autofree char *escaped = g_uri_escape_string(subject, NULL, false);
    g_autofree char *path =
        g_strdup_printf("subjects/%s/versions/%lld", escaped, json_integer_value(version));
    if (!g_hash_table_add(fetch->seen, g_strconcat(path, " ", name, NULL)))
        return true;
    if (g_hash_table_size(fetch->seen) > REFERENCES_MAX)
        return error_set(err, ERROR_INVALID, "it has more than %d references", REFERENCES_MAX);
    g_autofree char *deleted_too = g_strconcat(path, "?deleted=true", NULL);
    g_autoptr(Answer) answer = NULL;
    if (!get(fetch->client, path, &answer, err) &&
        (err->code != ERROR_NOT_FOUND || !get(fetch->client, deleted_too, &answer, err)))
        return error_wrap(err, "its reference %.200s", path);
    return add_file(fetch, name, answer, err);
}

static bool add_file(Fetch *fetch, const char *name, const Answer *answer, Error *err)
{
    fetch->bytes += strlen(name) + text_of(answer).len;
    if (fetch->bytes > SCHEMA_BYTES_MAX)
        return error_set(err, ERROR_INVALID, "with its references it is larger than %d MiB",
                         SCHEMA_BYTES_MAX >> 20);
    const json_t *references = json_object_get(answer, "references");
    for (size_t i = 0; i < json_array_size(references); i++)
        if (!add_reference(fetch, json_array_get(references, i), err))
            return false;
    SchemaFile *file = PROTO_NEW(fetch->arena, schema_file);
    file->name = arena_strdup(fetch->arena, name);
    file->text = bytes_copy(fetch->arena, text_of(answer));
    ARENA_APPEND(fetch->arena, fetch->schema->files, fetch->schema->n_files, file);
    return true;
}

/* A wrong path gets a 404 too. Confluent's has a code of five digits for what it lacks; where
 * there is none, the list of schema types shows whether a registry is there. */
static bool get_by_id(const RegistryClient *client, uint32_t id, Answer **out, Error *err)
{
    g_autofree char *path = g_strdup_printf("schemas/ids/%" PRIu32, id);
    if (get(client, path, out, err))
        return true;
    if (err->code != ERROR_NOT_FOUND ||
        json_integer_value(json_object_get(*out, "error_code")) / 100 == 404)
        return false;
    Error why = {0};
    if (!get(client, "schemas/types", out, &why) && why.code == ERROR_NOT_FOUND)
        error_set(err, ERROR_UNAVAILABLE, "no registry answers at that path: check its URL");
    return false;
}

bool registry_fetch(const RegistryClient *client, uint32_t id, Arena *arena, BodySchema **out,
                    Error *err)
{
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(Answer) answer = NULL;
    Fetch fetch = {client, arena, PROTO_NEW(arena, body_schema), .seen = seen};
    if (!get_by_id(client, id, &answer, err) ||
        !choose_format(answer, &fetch.schema->format, err) || !add_file(&fetch, "", answer, err))
        return false;
    *out = fetch.schema;
    return true;
}

/* It asks for what dlo needs the right to read anyway. */
bool registry_check(const RegistryClient *client, Error *err)
{
    g_autoptr(Answer) answer = NULL;
    return get_by_id(client, 1, &answer, err) || err->code == ERROR_NOT_FOUND;
}
