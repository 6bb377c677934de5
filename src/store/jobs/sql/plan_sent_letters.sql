-- $1 targets, $2 and $3 the job and the letter to go on after, $4 limit
-- Replaying or replayed, or in doubt after a publish. An imported letter has no target.
SELECT job, id, array_position($1::int8[], coalesce(target, origin)) - 1
  FROM letter
 WHERE job IS NOT NULL AND (job, id) > ($2::uuid, $3::uuid)
   AND coalesce(target, origin) = ANY($1) AND (state IN (2, 3) OR doubt IN (1, 4))
 ORDER BY job, id
 LIMIT $4::int8;
