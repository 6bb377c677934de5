-- $1 rule. No row while it rests, while another replica has it, or while its job runs, is paused,
-- or was cancelled and still holds letters.
SELECT
  FROM rule
 WHERE name = $1::text AND rests_until <= now()
   AND NOT EXISTS (SELECT FROM job
                    WHERE id = last_job
                      AND (state IN (2, 3) OR state = 5
                           AND published + failed + skipped + cancelled + in_doubt < total))
   FOR NO KEY UPDATE SKIP LOCKED;
