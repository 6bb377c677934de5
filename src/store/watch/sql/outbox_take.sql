-- $1 notifiers, $2 the lease in microseconds. An alert's notices reach each notifier in order, and
-- each recipient too: the last column has those who still wait for an earlier notice.
UPDATE outbox
   SET attempts = attempts + 1, due_at = now() + $2::int8 * interval '1 microsecond'
 WHERE id = (SELECT id
               FROM outbox
              WHERE id IN (SELECT min(id) FROM outbox WHERE notifier = ANY($1::text[])
                            GROUP BY notifier, alert, recipient)
                AND due_at <= now()
              ORDER BY due_at
              LIMIT 1
                FOR UPDATE SKIP LOCKED)
RETURNING id, notifier, attempts, notice, recipient,
          (SELECT string_agg(DISTINCT behind.recipient, E'\n')
             FROM outbox AS behind
            WHERE (behind.notifier, behind.alert) = (outbox.notifier, outbox.alert)
              AND behind.recipient <> '' AND outbox.recipient = '');
