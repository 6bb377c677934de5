-- $1 to $3 the ids, as db_id_set gives them, $4 origins
SELECT id
  FROM letter_now l
 WHERE id = ANY((SELECT $1::uuid[])::uuid[]) AND id BETWEEN $2::uuid AND $3::uuid
   AND (target = ANY($4::int8[]) OR (SELECT origin FROM cause c WHERE c.id = l.cause) = ANY($4))
 ORDER BY id;
