/* broker/pulsar/drain/schemas.c: GET_SCHEMA, and a cache that is emptied when it is full. */
#include "broker/pulsar/drain/schemas.h"

#include "base/wire.h"
#include "broker/pulsar/wire/schema.h"
#include "letter/pulsar.h"

enum {
    CACHE_BYTES_MAX = 8 << 20,
    VERSION_BYTES = 8,
};

typedef struct {
    uint64_t consumer_id;
    uint64_t version;
    BodySchema *schema; /* NULL when the topic does not have it. */
    BodySchema *shared; /* A copy, in the arena of the letters of `sharing`. */
    uint64_t sharing;
} Known;

struct PulsarSchemas {
    PulsarCluster *cluster;
    Arena *arena;
    GTree *known;
    uint64_t sharing;
};

static int compare_known(const void *one, const void *other)
{
    const Known *a = one;
    const Known *b = other;
    if (a->consumer_id != b->consumer_id)
        return a->consumer_id < b->consumer_id ? -1 : 1;
    return (a->version > b->version) - (a->version < b->version);
}

PulsarSchemas *pulsar_schemas_new(PulsarCluster *cluster)
{
    PulsarSchemas *schemas = g_new(PulsarSchemas, 1);
    *schemas = (PulsarSchemas){cluster, arena_new(), g_tree_new(compare_known), .sharing = 1};
    return schemas;
}

void pulsar_schemas_free(PulsarSchemas *schemas)
{
    if (!schemas)
        return;
    g_tree_destroy(schemas->known);
    arena_free(schemas->arena);
    g_free(schemas);
}

void pulsar_schemas_end_sharing(PulsarSchemas *schemas)
{
    schemas->sharing++;
}

static bool fetch(PulsarSchemas *schemas, const Letter *letter, Known wanted, Known **out,
                  Error *err)
{
    PulsarGetSchema request = PULSAR_GET_SCHEMA__INIT;
    request.topic = letter->source->queue;
    request.has_version = true;
    request.version = letter->message->pulsar->schema_version;
    const PulsarCommand *answer = NULL;
    bool is_found = PULSAR_CALL(schemas->cluster->links[0], GET_SCHEMA, &request, GET_SCHEMA_ANSWER,
                                &answer, err);
    if (!is_found && err->code != ERROR_NOT_FOUND)
        return error_wrap(err, "reading version %" G_GUINT64_FORMAT " of the schema of %s",
                          wanted.version, request.topic);
    if (arena_size(schemas->arena) > CACHE_BYTES_MAX) {
        g_tree_remove_all(schemas->known);
        arena_free(schemas->arena);
        schemas->arena = arena_new();
    }
    if (is_found && answer->get_schema_answer->schema)
        wanted.schema = pulsar_body_schema(
            schemas->arena,
            pulsar_schema_of_wire(schemas->arena, answer->get_schema_answer->schema));
    *out = arena_copy(schemas->arena, &wanted, sizeof wanted);
    g_tree_insert(schemas->known, *out, *out);
    return true;
}

bool pulsar_schemas_attach(PulsarSchemas *schemas, uint64_t consumer_id, Arena *arena,
                           Letter *letter, Error *err)
{
    Bytes version = letter->message->pulsar->schema_version;
    if (version.len == 0)
        return true;
    Known wanted = {.consumer_id = consumer_id,
                    .version = wire_read_number(&(WireReader){.rest = version}, VERSION_BYTES)};
    /* To the broker, -1 would mean the latest. */
    bool is_version = version.len == VERSION_BYTES && wanted.version <= INT64_MAX;
    Known *known = is_version ? g_tree_lookup(schemas->known, &wanted) : &wanted;
    if (!known && !fetch(schemas, letter, wanted, &known, err))
        return false;
    if (!known->schema) {
        if (!*letter->source->defect)
            letter->source->defect = "its topic does not have the schema that it names";
        return true;
    }
    if (known->sharing != schemas->sharing)
        known->shared = proto_copy(arena, known->schema);
    known->sharing = schemas->sharing;
    letter->body_schema = known->shared;
    return true;
}
