-- $1 to $3 the letters that consumers have confirmed, as db_id_set gives them
INSERT INTO confirming_target (target, confirmed_at)
SELECT target, now()
  FROM (SELECT DISTINCT target FROM letter
         WHERE id = ANY((SELECT $1::uuid[])::uuid[]) AND id BETWEEN $2::uuid AND $3::uuid) l
 WHERE target IS NOT NULL
   AND NOT EXISTS (SELECT FROM confirming_target
                    WHERE target = l.target AND confirmed_at > now() - interval '1 minute')
 ORDER BY target
    ON CONFLICT (target) DO UPDATE SET confirmed_at = excluded.confirmed_at;
