/* broker/pulsar/replay/versions.c: a version is a number in eight bytes, and they count from 0. */
#include "broker/pulsar/replay/versions.h"

#include "broker/pulsar/replay/version_choice.h"
#include "broker/pulsar/wire/schema.h"
#include "letter/pulsar.h"

#include <string.h>

enum {
    VERSIONS_MAX = 200
};

struct PulsarTopicSchemas {
    char *topic;
    Arena *arena; /* Holds `versions`. */
    PulsarVersions versions;
    /* The schema of the last letter. The next one most likely has the same. */
    Arena *own_arena;
    PulsarVersion own;
};

PulsarTopicSchemas *pulsar_topic_schemas_new(const char *topic)
{
    PulsarTopicSchemas *self = g_new(PulsarTopicSchemas, 1);
    *self = (PulsarTopicSchemas){g_strdup(topic), arena_new(), .own_arena = arena_new()};
    return self;
}

static void forget_versions(PulsarTopicSchemas *self)
{
    for (size_t i = 0; i < self->versions.count; i++)
        schema_release(self->versions.items[i].schema);
    self->versions = (PulsarVersions){0};
    arena_free(self->arena);
    self->arena = arena_new();
}

void pulsar_topic_schemas_free(PulsarTopicSchemas *schemas)
{
    forget_versions(schemas);
    schema_release(schemas->own.schema);
    arena_free(schemas->own_arena);
    arena_free(schemas->arena);
    g_free(schemas->topic);
    g_free(schemas);
}

static PulsarVersion version_of(Arena *arena, Bytes number, const PulsarSchema *source)
{
    PulsarSchema *copy = proto_copy(arena, source);
    PulsarVersion version = {bytes_copy(arena, number), .source = copy};
    Error ignored;
    if (!schema_compile(pulsar_body_schema(arena, copy), &version.schema, &ignored))
        version.schema = NULL;
    return version;
}

static void add_version(PulsarTopicSchemas *self, Bytes number, const PulsarSchema *source)
{
    ARENA_APPEND(self->arena, self->versions.items, self->versions.count,
                 version_of(self->arena, number, source));
}

/* The latest, for an empty `number`. `*out` has no source when there is no such version. */
static bool fetch(const PulsarTopicSchemas *self, PulsarLink *link, Bytes number, Arena *arena,
                  PulsarVersion *out, Error *err)
{
    PulsarGetSchema request = PULSAR_GET_SCHEMA__INIT;
    request.topic = self->topic;
    request.has_version = number.len > 0;
    request.version = number;
    const PulsarCommand *answer = NULL;
    *out = (PulsarVersion){0};
    if (!PULSAR_CALL(link, GET_SCHEMA, &request, GET_SCHEMA_ANSWER, &answer, err))
        return err->code == ERROR_NOT_FOUND || error_wrap(err, "reading the topic's schema");
    const PulsarGetSchemaAnswer *found = answer->get_schema_answer;
    if (found->schema)
        *out = (PulsarVersion){bytes_copy(arena, found->version),
                               .source = pulsar_schema_of_wire(arena, found->schema)};
    return true;
}

static bool fetch_earlier(PulsarTopicSchemas *self, PulsarLink *link, Bytes latest, Error *err)
{
    uint64_t wire = 0;
    if (latest.len == sizeof wire)
        memcpy(&wire, latest.data, sizeof wire);
    uint64_t number = GUINT64_FROM_BE(wire);
    for (size_t asked = 1; asked < VERSIONS_MAX && number-- > 0; asked++) {
        g_autoptr(Arena) arena = arena_new();
        PulsarVersion found;
        wire = GUINT64_TO_BE(number);
        if (!fetch(self, link, bytes_of(&wire, sizeof wire), arena, &found, err))
            return false;
        /* A schema was deleted there, and with it all before. */
        if (!found.source)
            break;
        add_version(self, bytes_of(&wire, sizeof wire), found.source);
    }
    return true;
}

bool pulsar_topic_schemas_refresh(PulsarTopicSchemas *schemas, PulsarCluster *cluster, Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    PulsarLink *link = cluster->links[0];
    PulsarVersion latest;
    if (!fetch(schemas, link, BYTES(""), arena, &latest, err))
        return false;
    const PulsarVersion *known = schemas->versions.items;
    if (known && latest.source && bytes_equal(known->version, latest.version) &&
        pulsar_schemas_are_same(known->source, latest.source))
        return true;
    forget_versions(schemas);
    if (!latest.source)
        return true;
    add_version(schemas, latest.version, latest.source);
    if (fetch_earlier(schemas, link, latest.version, err))
        return true;
    forget_versions(schemas);
    return false;
}

PulsarWireSchema *pulsar_topic_schemas_latest(const PulsarTopicSchemas *schemas, Arena *arena)
{
    return schemas->versions.count > 0
               ? pulsar_schema_to_wire(arena, schemas->versions.items->source)
               : NULL;
}

static const PulsarVersion *compile_own(PulsarTopicSchemas *self, const PulsarSchema *source)
{
    if (!source || source->type == PULSAR_SCHEMA_TYPE__PULSAR_SCHEMA_TYPE_UNSPECIFIED)
        return NULL;
    if (!self->own.source || !pulsar_schemas_are_same(self->own.source, source)) {
        schema_release(self->own.schema);
        arena_free(self->own_arena);
        self->own_arena = arena_new();
        self->own = version_of(self->own_arena, BYTES(""), source);
    }
    return &self->own;
}

/* What a consumer reported is the origin's own number. */
static const PulsarVersion *find_reported(const PulsarTopicSchemas *self, const Letter *letter)
{
    const Message *reported = letter->source ? letter->reported_message : letter->message;
    for (size_t i = 0; reported && reported->pulsar && i < self->versions.count; i++)
        if (bytes_equal(self->versions.items[i].version, reported->pulsar->schema_version))
            return &self->versions.items[i];
    return NULL;
}

Bytes pulsar_topic_schemas_version(PulsarTopicSchemas *schemas, const Publication *publication,
                                   bool *must_offer)
{
    *must_offer = false;
    if (schemas->versions.count == 0)
        return BYTES("");
    const Letter *letter = publication->letter;
    Bytes body = message_body(publication->message);
    bool is_origin = g_str_equal(letter->origin->broker, publication->target->broker) &&
                     g_str_equal(letter->origin->queue, schemas->topic);
    bool is_unchanged = bytes_equal(body, message_body(letter->message));
    const PulsarVersion *own = compile_own(schemas, letter_pulsar_schema(letter));
    const PulsarVersion *found = is_origin && is_unchanged ? find_reported(schemas, letter) : NULL;
    if (!found)
        found = pulsar_choose_version(schemas->versions, own, body, is_origin);
    *must_offer = !found && own;
    return found ? found->version : BYTES("");
}

bool pulsar_topic_schemas_offer(PulsarTopicSchemas *schemas, PulsarLink *link,
                                const char *partition, const PulsarSchema *schema, Bytes *out,
                                Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    PulsarGetOrCreateSchema request = PULSAR_GET_OR_CREATE_SCHEMA__INIT;
    request.topic = partition;
    request.schema = pulsar_schema_to_wire(arena, schema);
    const PulsarCommand *answer = NULL;
    if (!PULSAR_CALL(link, GET_OR_CREATE_SCHEMA, &request, GET_OR_CREATE_SCHEMA_ANSWER, &answer,
                     err))
        return error_wrap(err, "the topic has no version of the letter's schema, and takes none");
    add_version(schemas, answer->get_or_create_schema_answer->version, schema);
    *out = schemas->versions.items[schemas->versions.count - 1].version;
    return true;
}
