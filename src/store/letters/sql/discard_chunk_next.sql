-- $1 discard, $2 the chunk before
SELECT chunk, letters
  FROM discard_chunk
 WHERE discard = $1::uuid AND chunk > $2::uuid
 ORDER BY chunk
 LIMIT 1;
