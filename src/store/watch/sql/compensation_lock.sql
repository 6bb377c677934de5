-- $1 letter
SELECT letter, rule, queued_at < now() - interval '1 day', revision, attempts, held
  FROM compensation
 WHERE letter = $1::uuid
   FOR UPDATE;
