-- $1 notifiers, $2 the lease in microseconds. An alert's notices reach each notifier in order.
UPDATE outbox
   SET attempts = attempts + 1, due_at = now() + $2::int8 * interval '1 microsecond'
 WHERE id = (SELECT id
               FROM outbox
              WHERE id IN (SELECT min(id) FROM outbox WHERE notifier = ANY($1::text[])
                            GROUP BY notifier, alert)
                AND due_at <= now()
              ORDER BY due_at
              LIMIT 1
                FOR UPDATE SKIP LOCKED)
RETURNING id, notifier, attempts, notice;
