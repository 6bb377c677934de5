/* access/viewer.h: what the viewer role may ask and see. What is not listed here is closed to it,
 * so a new field, message or query term is closed until somebody opens it. */
#pragma once
#include "letter/field.h"
#include "protobuf/proto.h"

typedef struct {
    const ProtobufCMessageDescriptor *type;
    const char *fields; /* Their names, between spaces. */
} ViewerFields;
/* Ends with a NULL type. */
extern const ViewerFields viewer_fields[];

/* Refuses a request that sets a closed field, or whose query could probe hidden ones. */
MUST_USE bool viewer_check_request(const void *request, const BusinessKeys *keys, Error *err);
/* Clears every closed field. */
void viewer_redact(void *message);
