-- $1 rules
SELECT letter, rule, queued_at < now() - interval '1 day', revision, attempts, held
  FROM compensation
 WHERE due_at <= now() AND rule = ANY($1::text[]) AND NOT held
 ORDER BY due_at
 LIMIT 1
   FOR UPDATE SKIP LOCKED;
