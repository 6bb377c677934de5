-- $1 rule. No row while it rests, while another replica has it, or while its job runs or is paused.
SELECT
  FROM rule
 WHERE name = $1::text AND rests_until <= now()
   AND NOT EXISTS (SELECT FROM job WHERE id = last_job AND state IN (2, 3))
   FOR NO KEY UPDATE SKIP LOCKED;
