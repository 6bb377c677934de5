/* letter/body/decoders.h: what the config says about bodies that do not describe themselves. */
#pragma once
#include "letter/body/compression.h"
#include "letter/body/schema.h"

typedef struct Query Query;

typedef struct {
    /* As they are written; NULL when not set. */
    const char *match;
    const char *format_name;
    const char *compression_name;
    const char *schema_file;
    const char *descriptors_file;
    const char *message;
    Registry registry;

    const Query *query; /* It has no term about the body. */
    const BodyFormat *format;
    const Compression *compression;
    const BodySchema *schema_source; /* From the file, with what `format` compiled it to. */
    const void *schema;
} Decoder;

/* The first whose query matches a letter is that letter's. */
typedef struct {
    Decoder *items;
    size_t count;
    /* query_matches, which cannot be called by name, since the matcher uses the body view. */
    bool (*matches)(const Query *query, const Letter *letter);
    /* Differs between two configs that might read one body differently. */
    const char *fingerprint;
    /* Set by the server, before any letter is read. */
    SchemaFinder *find_schema;
    void *context;
} Decoders;
