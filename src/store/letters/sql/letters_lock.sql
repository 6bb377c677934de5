-- $1 ids
SELECT id, cause, state, doubt, revision, job, prior_state
  FROM letter
 WHERE id = ANY($1::uuid[])
 ORDER BY id
   FOR NO KEY UPDATE;
