-- $1 id, $2 the recipients who have yet to get it, $3 microseconds until they are tried
WITH whole AS (
    DELETE FROM outbox WHERE id = $1::int8 RETURNING *
)
INSERT INTO outbox (notifier, alert, notice, queued_at, attempts, recipient, due_at)
SELECT notifier, alert, notice, queued_at, attempts, rest.recipient,
       now() + $3::int8 * interval '1 microsecond'
  FROM whole, (SELECT DISTINCT unnest($2::text[])) AS rest (recipient);
