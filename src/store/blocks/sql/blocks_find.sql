-- $1 hashes, $2 and $3 the bounds of the ids, $4 the earliest letter's time, $5 limit
SELECT id, last_at
  FROM block
 WHERE hashes && $1::int4[] AND id >= $2::uuid AND id < $3::uuid AND last_at >= $4::timestamptz
 LIMIT $5::int8;
