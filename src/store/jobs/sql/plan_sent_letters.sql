-- $1 targets, $2 and $3 the job and the letter to go on after, $4 limit
-- Replaying or replayed, or in doubt after a publish. An imported letter has no target.
(SELECT stored_job AS job, id, array_position($1::int8[], coalesce(target, origin)) - 1
   FROM letter_now
  WHERE stored_job IS NOT NULL AND (stored_job, id) > ($2::uuid, $3::uuid) AND NOT is_held
    AND coalesce(target, origin) = ANY($1) AND (state IN (2, 3) OR doubt IN (1, 4))
  ORDER BY 1, 2
  LIMIT $4::int8)
UNION ALL
SELECT job, id, array_position($1, coalesce(target, origin)) - 1
  FROM letter_now
 WHERE id = ANY(ARRAY(SELECT letter FROM hold WHERE (job, letter) > ($2, $3)))
   AND coalesce(target, origin) = ANY($1)
 ORDER BY 1, 2
 LIMIT $4;
