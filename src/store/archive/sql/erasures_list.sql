-- $1 and $2 the first and the last id, $3 limit
SELECT letter
  FROM erasure
 WHERE taken AND letter BETWEEN $1::uuid AND $2::uuid
 ORDER BY letter
 LIMIT $3::int8;
