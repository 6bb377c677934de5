/* store/archive/import_pieces.h: the pieces of a large letter, which any replica may be sent. Those
 * of an import that was given up expire after an hour. */
#pragma once
#include "base/bytes.h"
#include "base/id.h"
#include "store/store.h"

MUST_USE bool import_piece_add(Db *db, Id upload, size_t offset, Bytes content, Error *err);
/* Moves the upload's first `size` bytes out of the store. ERROR_CONFLICT when some are missing. */
MUST_USE bool import_pieces_take(Db *db, Id upload, size_t size, GByteArray *out, Error *err);
