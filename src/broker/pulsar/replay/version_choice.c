/* broker/pulsar/replay/version_choice.c: the Java client files a dead letter under the schema that
 * it was written with. The Python and Go clients file it under their consumer's, or under none. So
 * the body itself is asked too. */
#include "broker/pulsar/replay/version_choice.h"

#define TYPE(name) PULSAR_SCHEMA_TYPE__PULSAR_SCHEMA_TYPE_##name

enum {
    FIELDS_BYTES_MAX = 16 << 20
};

bool pulsar_schemas_are_same(const PulsarSchema *one, const PulsarSchema *other)
{
    return one->type == other->type && bytes_equal(one->data, other->data);
}

/* What a consumer would make of the body under that version. NULL when it could not read it. */
static GString *read_under(const PulsarVersion *version, Bytes body)
{
    const Schema *schema = version->schema;
    PulsarSchemaType type = version->source->type;
    JsonValue value;
    if (!schema || !schema->format)
        return (type == TYPE(JSON) && json_scan(body, &value)) ||
                       (type == TYPE(STRING) && bytes_are_text(body))
                   ? g_string_new(NULL)
                   : NULL;
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(GString) fields = g_string_new(NULL);
    Error ignored;
    BodyWriter writer = {fields, FIELDS_BYTES_MAX, arena, .err = &ignored};
    BodyInput input = {body, .schema = schema->compiled, .message = schema->message};
    return schema->format->read(&input, &writer) ? g_steal_pointer(&fields) : NULL;
}

static const PulsarVersion *find_same(PulsarVersions versions, const PulsarVersion *own)
{
    for (size_t i = 0; own && i < versions.count; i++)
        if (pulsar_schemas_are_same(versions.items[i].source, own->source))
            return &versions.items[i];
    return NULL;
}

/* Two clients spell one schema differently. */
static const PulsarVersion *find_equivalent(PulsarVersions versions, const PulsarVersion *own,
                                            const GString *own_fields, Bytes body)
{
    for (size_t i = 0; own_fields && i < versions.count; i++) {
        const PulsarVersion *version = &versions.items[i];
        g_autoptr(GString) fields =
            version->source->type == own->source->type ? read_under(version, body) : NULL;
        if (fields && g_string_equal(fields, own_fields))
            return version;
    }
    return NULL;
}

/* The latest that reads the body, unless another reads it differently. */
static const PulsarVersion *find_only_reading(PulsarVersions versions, Bytes body)
{
    const PulsarVersion *found = NULL;
    g_autoptr(GString) found_fields = NULL;
    for (size_t i = 0; i < versions.count; i++) {
        g_autoptr(GString) fields = read_under(&versions.items[i], body);
        if (fields && found && !g_string_equal(fields, found_fields))
            return NULL;
        if (fields && !found) {
            found = &versions.items[i];
            found_fields = g_steal_pointer(&fields);
        }
    }
    return found;
}

const PulsarVersion *pulsar_choose_version(PulsarVersions versions, const PulsarVersion *own,
                                           Bytes body, bool is_origin)
{
    const PulsarVersion *same = find_same(versions, own);
    if (same && versions.count == 1)
        return same;
    g_autoptr(GString) own_fields = own ? read_under(own, body) : NULL;
    if (same && own_fields)
        return same;
    const PulsarVersion *found = find_equivalent(versions, own, own_fields, body);
    /* Another topic's version may take the same bytes for other fields. */
    if (!found && (is_origin || !own_fields))
        found = find_only_reading(versions, body);
    return found ? found : same;
}
