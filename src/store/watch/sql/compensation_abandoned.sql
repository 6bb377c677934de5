-- One whose lease ended while it held its letter, whichever rule it is for.
SELECT letter, rule, queued_at < now() - interval '1 day', revision, attempts, held
  FROM compensation
 WHERE held AND due_at <= now()
 ORDER BY due_at
 LIMIT 1;
