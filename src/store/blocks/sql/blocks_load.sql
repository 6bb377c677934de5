-- $1 ids, $2 whether the hashes are wanted
SELECT id, dictionaries, CASE WHEN $2::bool THEN hashes END, directory, content
  FROM block
 WHERE id = ANY($1::uuid[]);
