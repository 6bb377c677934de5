/* broker/pulsar/replay/versions.h: the versions of each target's schema, as one publisher knows
 * them. */
#pragma once
#include "broker/driver.h"
#include "broker/pulsar/cluster.h"

typedef struct PulsarTopicSchemas PulsarTopicSchemas;

PulsarTopicSchemas *pulsar_topic_schemas_new(const char *topic);
void pulsar_topic_schemas_free(PulsarTopicSchemas *schemas);

/* Asks for the latest, and for the others if that has changed. */
MUST_USE bool pulsar_topic_schemas_refresh(PulsarTopicSchemas *schemas, PulsarCluster *cluster,
                                           Error *err);
/* For a producer to open with, which then registers nothing. NULL when the topic has none. */
PulsarWireSchema *pulsar_topic_schemas_latest(const PulsarTopicSchemas *schemas, Arena *arena);

/* Empty for a message that goes without one. `*must_offer` says that the topic has a schema, and no
 * version for the letter's. What these two give lasts until the next refresh. */
Bytes pulsar_topic_schemas_version(PulsarTopicSchemas *schemas, const Publication *publication,
                                   bool *must_offer);
/* Adds a version as any producer would, if the topic's policy allows. `partition` must have a
 * producer on `link`. */
MUST_USE bool pulsar_topic_schemas_offer(PulsarTopicSchemas *schemas, PulsarLink *link,
                                         const char *partition, const PulsarSchema *schema,
                                         Bytes *out, Error *err);
