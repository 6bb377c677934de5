-- $1 to $3 the ids, as db_id_set gives them
SELECT id, replay_count
  FROM letter
 WHERE id = ANY((SELECT $1::uuid[])::uuid[]) AND id BETWEEN $2::uuid AND $3::uuid;
