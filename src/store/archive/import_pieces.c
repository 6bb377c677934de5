/* store/archive/import_pieces.c: the table import_piece. */
#include "store/archive/import_pieces.h"

#include "store/pg/statement.h"

bool import_piece_add(Db *db, Id upload, size_t offset, Bytes content, Error *err)
{
    return db_execute(db, sql_import_piece_add,
                      DB_VALUES(db_id(upload), db_int((int64_t)offset), db_bytes(content)), err);
}

bool import_pieces_take(Db *db, Id upload, size_t size, GByteArray *out, Error *err)
{
    while (out->len < size) {
        g_autoptr(Rows) rows = NULL;
        if (!db_query(db, sql_import_piece_take, DB_VALUES(db_id(upload), db_int(out->len)), &rows,
                      err))
            return false;
        Bytes content = rows_next(rows) ? rows_bytes(rows) : BYTES("");
        if (content.len == 0 || content.len > size - out->len)
            return error_set(err, ERROR_CONFLICT,
                             "the letter's piece at byte %u is missing or overlaps the last: send "
                             "the letter again",
                             out->len);
        g_byte_array_append(out, content.data, (guint)content.len);
    }
    return true;
}
