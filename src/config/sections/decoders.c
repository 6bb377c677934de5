/* config/sections/decoders.c: for a query's letters, a format, a schema file or a registry. */
#include "base/digest.h"
#include "base/text/nearest.h"
#include "config/sections.h"

#include <string.h>

static const Setting settings[] = {
    {SETTING("match", SETTING_TEXT, Decoder, match), .required = true,
     .help = "a query for the letters that it reads, with no term about the body"},
    {SETTING("format", SETTING_TEXT, Decoder, format_name),
     .help = "`avro`, `protobuf`, `msgpack`, `cbor` or `xml`"},
    {SETTING("schema", SETTING_PATH, Decoder, schema_file),
     .help = "an Avro schema, or a .proto file that imports only Google's own types"},
    {SETTING("descriptors", SETTING_PATH, Decoder, descriptors_file),
     .help = "a protobuf descriptor set, from `protoc --include_imports -o`"},
    {SETTING("message", SETTING_TEXT, Decoder, message),
     .help = "the protobuf type of the bodies, such as shop.Order"},
    {SETTING("compression", SETTING_TEXT, Decoder, compression_name),
     .help = "`deflate`, `lz4` or `snappy`, for bodies that have no sign of it"},
    {SETTING("registry", SETTING_HTTP_URL, Decoder, registry.url),
     .help = "a schema registry that speaks Confluent's API"},
    {SETTING("user", SETTING_TEXT, Decoder, registry.user),
     .help = "the user or API key for the registry"},
    {SETTING("password", SETTING_TEXT, Decoder, registry.password),
     .help = "its password or secret"},
    {SETTING("ca_file", SETTING_PATH, Decoder, registry.ca_file),
     .help = "the authority that signed the registry's certificate, in PEM"},
    {SETTING("cert_file", SETTING_PATH, Decoder, registry.cert_file),
     .help = "a certificate to show to the registry, in PEM"},
    {SETTING("key_file", SETTING_PATH, Decoder, registry.key_file),
     .help = "that certificate's private key, in PEM"},
    {0},
};

/* A letter must keep its decoder for life, and get it before its body is read. */
static bool read_match(const SectionCheck *check, Decoder *decoder, Error *err)
{
    if (!arrival_query_parse(check->arena, decoder->match, &check->config->keys, &decoder->query,
                             err))
        return false;
    for (size_t i = 0; i < decoder->query->term_count; i++) {
        const Term *term = &decoder->query->terms[i];
        if (term_reads_body(term) || term->kind == TERM_IS || term->kind == TERM_CAUSE ||
            term->kind == TERM_TEXT || term->kind == TERM_TYPE || term->kind == TERM_CODE ||
            term->kind == TERM_REPLAYS)
            return error_set(
                err, ERROR_INVALID,
                "%.100s cannot be used here: choose by queue:NAME, a header or a label",
                term->text);
    }
    return true;
}

static bool has_extension(const char *path, const char *extension)
{
    const char *dot = path ? strrchr(path, '.') : NULL;
    return dot && g_ascii_strcasecmp(dot + 1, extension) == 0;
}

static bool choose_format(Arena *arena, Decoder *decoder, Error *err)
{
    const char *file = decoder->schema_file;
    const char *name = decoder->format_name;
    if (!name && (decoder->descriptors_file || file))
        name = !file || has_extension(file, "proto") ? "protobuf" : "avro";
    if (!name || (decoder->format = body_format_named(name)))
        return true;
    TextList names = {0};
    for (const BodyFormat *const *format = body_formats; *format; format++)
        ARENA_APPEND(arena, names.items, names.count, (*format)->name);
    ARENA_APPEND(arena, names.items, names.count, NULL);
    return error_set(err, ERROR_INVALID, "unknown format; %s",
                     g_ascii_strcasecmp(name, "json") == 0
                         ? "JSON needs no entry"
                         : nearest_advice(arena, name, names.items));
}

static bool read_schema(Arena *arena, Decoder *decoder, const char *path, Error *err)
{
    g_autofree char *content = NULL;
    g_autoptr(GError) problem = NULL;
    size_t size = 0;
    if (!g_file_get_contents(path, &content, &size, &problem))
        return error_set(err, ERROR_INVALID, "%s", problem->message);
    g_autofree char *name = g_path_get_basename(path);
    SchemaFile *file = PROTO_NEW(arena, schema_file);
    file->name = arena_strdup(arena, name);
    *(decoder->descriptors_file ? &file->descriptor_bytes : &file->text) =
        bytes_copy(arena, bytes_of(content, size));
    BodySchema *source = PROTO_NEW(arena, body_schema);
    source->format = decoder->format->name;
    ARENA_APPEND(arena, source->files, source->n_files, file);
    decoder->schema_source = source;
    return decoder->format->compile(arena, source, &decoder->schema, err) ||
           error_wrap(err, "%s", path);
}

/* NULL when its settings go together. Otherwise `*key` is the one to blame, or NULL. */
static const char *find_conflict(const Decoder *decoder, const char **key)
{
    const Registry *registry = &decoder->registry;
    const BodyFormat *format = decoder->format;
    int sources = !!decoder->schema_file + !!decoder->descriptors_file + !!registry->url;
    bool has_types = format && format->check_message;
    const struct {
        bool holds;
        const char *key;
        const char *problem;
    } conflicts[] = {
        {sources > 1, NULL, "give only one of schema, descriptors and registry"},
        {sources == 0 && !format && !decoder->compression, NULL,
         "say how to read the bodies: registry, schema, descriptors, format or compression"},
        {sources == 0 && format && format->compile, "format",
         "this format needs schema, descriptors or registry"},
        {sources > 0 && format && !format->compile, "format", "this format has no schemas"},
        {has_extension(decoder->schema_file, "binpb") ||
             has_extension(decoder->schema_file, "desc"),
         "schema", "a descriptor set goes under `descriptors`"},
        {decoder->descriptors_file && !has_types, "descriptors", "only protobuf has them"},
        {decoder->message && (!has_types || registry->url), "message",
         "it is for protobuf with schema or descriptors"},
        {!registry->url && (registry->user || registry->password || registry->ca_file ||
                            registry->cert_file || registry->key_file),
         NULL, "user, password, ca_file, cert_file and key_file are for a registry"},
        {!registry->cert_file != !registry->key_file, NULL, "give both cert_file and key_file"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(conflicts); i++) {
        *key = conflicts[i].key;
        if (conflicts[i].holds)
            return conflicts[i].problem;
    }
    return NULL;
}

static bool check_decoder(const SectionCheck *check, void *item, Error *err)
{
    Decoder *decoder = item;
    if (!read_match(check, decoder, err))
        return section_blame(check, "match", err);
    if (!choose_format(check->arena, decoder, err))
        return section_blame(check, "format", err);
    if (decoder->compression_name &&
        !(decoder->compression = compression_named(bytes_of_string(decoder->compression_name))))
        return section_refuse(check, "compression", err,
                              "expected gzip, deflate, zstd, lz4 or snappy");
    const char *key = NULL;
    const char *conflict = find_conflict(decoder, &key);
    if (conflict)
        return section_refuse(check, key, err, conflict);
    const char *path = decoder->schema_file ? decoder->schema_file : decoder->descriptors_file;
    if (!path)
        return true;
    if (!read_schema(check->arena, decoder, path, err))
        return section_blame(check, decoder->schema_file ? "schema" : "descriptors", err);
    return !decoder->format->check_message ||
           decoder->format->check_message(decoder->schema, decoder->message, err) ||
           section_blame(check, "message", err);
}

const Section decoders_section = {settings, sizeof(Decoder), .check = check_decoder};

static Bytes text_or_empty(const char *text)
{
    return bytes_of_string(text ? text : "");
}

/* A registry's address is left out: what was fetched from it is kept, and outlives a move. */
const char *decoders_fingerprint(Arena *arena, const Decoders *decoders)
{
    Digest digest = {0};
    for (size_t i = 0; i < decoders->count; i++) {
        const Decoder *decoder = &decoders->items[i];
        g_autoptr(Arena) scratch = arena_new();
        digest = DIGEST_OF(bytes_of(&digest, sizeof digest), text_or_empty(decoder->match),
                           text_or_empty(decoder->format_name), text_or_empty(decoder->message),
                           text_or_empty(decoder->compression_name),
                           decoder->schema_source ? proto_pack(scratch, decoder->schema_source)
                                                  : BYTES(""));
    }
    return bytes_to_hex(arena, bytes_of(digest.bytes, sizeof(int64_t)));
}
