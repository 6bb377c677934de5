-- $1 to $3 the ids, as db_id_set gives them
SELECT letter, job
  FROM hold
 WHERE letter = ANY((SELECT $1::uuid[])::uuid[]) AND letter BETWEEN $2::uuid AND $3::uuid
   AND EXISTS (SELECT FROM hold);
