-- $1 ids
SELECT id, target IS NOT NULL
  FROM letter
 WHERE id = ANY($1::uuid[]) AND has_old_parts
 ORDER BY id
   FOR NO KEY UPDATE;
