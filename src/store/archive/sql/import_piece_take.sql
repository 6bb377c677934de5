-- $1 upload, $2 offset
DELETE FROM import_piece WHERE upload = $1::uuid AND start = $2::int8 RETURNING content;
