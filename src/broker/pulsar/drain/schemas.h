/* broker/pulsar/drain/schemas.h: the schemas that messages name by their number, asked for once. */
#pragma once
#include "broker/pulsar/cluster.h"
#include "letter/letter.h"

typedef struct PulsarSchemas PulsarSchemas;

PulsarSchemas *pulsar_schemas_new(PulsarCluster *cluster);
void pulsar_schemas_free(PulsarSchemas *schemas);

/* Gives a drained letter the schema that its message names, or a defect if the topic does not have
 * it. A topic that is made anew numbers its schemas anew, so answers are shared only by letters
 * of one `consumer_id`. It fails when asking again may help. */
MUST_USE bool pulsar_schemas_attach(PulsarSchemas *schemas, uint64_t consumer_id, Arena *arena,
                                    Letter *letter, Error *err);
/* Letters share one copy of a schema until this is called: before their arena is another. */
void pulsar_schemas_end_sharing(PulsarSchemas *schemas);
