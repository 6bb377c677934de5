/* broker/pulsar/replay/version_choice.h: which version of a topic's schema a message is sent under.
 * Pure. A consumer decodes with the version that the message names, so a wrong one garbles it. */
#pragma once
#include "letter/body/schema.h"

typedef struct {
    Bytes version;
    const PulsarSchema *source;
    Schema *schema; /* NULL when dlo cannot read with it. */
} PulsarVersion;

typedef struct {
    PulsarVersion *items; /* The latest first. */
    size_t count;
} PulsarVersions;

/* As Pulsar compares them: names and properties do not count. */
bool pulsar_schemas_are_same(const PulsarSchema *one, const PulsarSchema *other);

/* `own` is the letter's schema, without a version, or NULL. `is_origin` says that the body was
 * written for this topic. NULL when no version is known to fit. */
const PulsarVersion *pulsar_choose_version(PulsarVersions versions, const PulsarVersion *own,
                                           Bytes body, bool is_origin);
