/* letter/body/protobuf/write.h: a message from a tree that protobuf_read made and a patch changed.
 */
#pragma once
#include "letter/body/protobuf/types.h"
#include "letter/body/tree.h"

MUST_USE bool protobuf_write(const ProtobufSchema *schema, const ProtobufType *type,
                             const BodyNode *root, GString *out, Error *err);
