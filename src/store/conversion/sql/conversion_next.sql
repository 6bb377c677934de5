-- $1 and $2 the bounds of the ids, $3 limit
SELECT id, size
  FROM letter
 WHERE id > $1::uuid AND id < $2::uuid AND has_old_parts
 ORDER BY id
 LIMIT $3::int8;
