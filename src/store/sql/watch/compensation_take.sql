-- $1 rules, $2 the lease in microseconds
UPDATE compensation
   SET attempts = attempts + 1, due_at = now() + $2::int8 * interval '1 microsecond'
 WHERE letter = (SELECT letter FROM compensation WHERE due_at <= now() AND rule = ANY($1::text[])
                  ORDER BY due_at LIMIT 1 FOR UPDATE SKIP LOCKED)
RETURNING letter, rule, attempts, queued_at < now() - interval '1 day';
