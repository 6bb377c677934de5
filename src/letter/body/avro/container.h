/* letter/body/avro/container.h: object container files, which hold their schema and then blocks of
 * records. One record is read as that record, and any other number as an array. */
#pragma once
#include "letter/body/avro/write.h"

bool avro_is_container(Bytes bytes);
MUST_USE bool avro_read_container(Bytes file, BodyWriter *out);
/* `root` was read from `file`, and then patched. Blocks that did not change are copied. */
MUST_USE bool avro_write_container(AvroWriter *writer, Bytes file, const BodyNode *root);
