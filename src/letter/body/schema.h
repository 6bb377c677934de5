/* letter/body/schema.h: a schema that is ready for use, and the way to those of a registry. */
#pragma once
#include "letter/body/format.h"

/* Counted, and shared by threads. */
typedef struct {
    const BodyFormat *format; /* NULL for a Pulsar schema whose bodies are read as any other. */
    const void *compiled;
    const char *message; /* The type of the bodies, where the schema itself says; or NULL. */
    const BodySchema *source;
    Arena *arena;
} Schema;

/* Keeps no pointer into `source`. */
MUST_USE bool schema_compile(const BodySchema *source, Schema **out, Error *err);
Schema *schema_hold(Schema *schema);
void schema_release(Schema *schema);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Schema, schema_release)

typedef struct {
    const char *url; /* NULL when there is none. It may hold a password. */
    const char *user;
    const char *password;
    const char *ca_file;
    const char *cert_file;
    const char *key_file;
} Registry;

typedef struct {
    const Letter *letter;     /* Its own `body_schema`, if it has one, is the answer. */
    uint32_t id;              /* From the body's framing. */
    const Registry *registry; /* That of the letter's decoder, or NULL. */
    bool may_wait;            /* For the store, and for a registry that is not known to be down. */
} SchemaRequest;

/* Gives a schema to release, or says why not in words that follow "the body was not decoded: ".
 * ERROR_UNAVAILABLE means that it may yet come, and ERROR_NOT_FOUND that none is kept and there is
 * no registry to ask. Any thread may call it. */
typedef bool SchemaFinder(void *context, const SchemaRequest *request, Schema **out, Error *err);
