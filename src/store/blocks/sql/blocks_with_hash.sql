-- $1 hash, $2 and $3 the bounds of the ids, $4 limit
SELECT id
  FROM block
 WHERE hashes @> ARRAY[$1::int4] AND id >= $2::uuid AND id < $3::uuid
 ORDER BY id DESC
 LIMIT $4::int8;
