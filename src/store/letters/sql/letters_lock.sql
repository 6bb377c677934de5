-- $1 to $3 the ids, as db_id_set gives them
SELECT id, cause, state, nullif(doubt, 0), revision, job, prior_state, confirmation
  FROM letter
 WHERE id = ANY((SELECT $1::uuid[])::uuid[]) AND id BETWEEN $2::uuid AND $3::uuid
 ORDER BY id
   FOR NO KEY UPDATE;
