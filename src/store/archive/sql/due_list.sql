-- As due_count, and $5 limit
SELECT id, revision, size, cause
  FROM letter_now
 WHERE id > $1::uuid AND id < $2::uuid AND id < greatest($3::uuid, $4::uuid)
   AND (state IN (3, 4, 5, 6) AND id < $3 OR state = 1 AND id < $4)
 ORDER BY id
 LIMIT $5::int8;
