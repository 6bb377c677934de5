-- $1 job, $2 target, $3 how many of the latest to pass over, $4 how many to take
-- Those that died again or were found evicted before keep their place in the order.
SELECT ARRAY(
    SELECT id
      FROM letter_now
     WHERE stored_job = ANY(ARRAY(SELECT id FROM job
                                   WHERE id = $1::uuid OR state IN (2, 3)
                                      OR ended_at > now() - interval '1 hour'))
       AND target = $2::int8 AND sent_at IS NOT NULL AND (state IN (3, 4, 6) OR doubt = 4)
     ORDER BY sent_at DESC, id DESC
    OFFSET $3::int8 LIMIT $4::int8);
