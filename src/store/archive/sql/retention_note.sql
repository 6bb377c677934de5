-- $1 locked letters that are about to be deleted, $2 their months
WITH sends AS (
    INSERT INTO deleted_send (id, state, doubt, replay_count, job, sent_at, sent_body,
                              sent_correlation, sent_key, target, origin, cause)
    SELECT id, state, doubt, replay_count, job, sent_at, sent_body, sent_correlation, sent_key,
           target, origin, cause
      FROM letter
     WHERE id = ANY($1::uuid[]) AND job IS NOT NULL AND state IN (3, 4)
        ON CONFLICT DO NOTHING
)
INSERT INTO retention_month AS m (month, letters, bytes)
SELECT month, count(*), sum(size)
  FROM unnest($1, $2::int8[]) AS given (id, month)
  JOIN letter l ON l.id = given.id AND l.id = ANY($1)
 GROUP BY month
 ORDER BY month
    ON CONFLICT (month) DO UPDATE
   SET letters = m.letters + excluded.letters, bytes = m.bytes + excluded.bytes,
       deleted_at = clock_timestamp(), is_weighed = false,
       waits_since = CASE WHEN m.is_weighed THEN now() ELSE m.waits_since END;
