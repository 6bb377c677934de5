-- $1 id, $2 microseconds
UPDATE outbox SET due_at = now() + $2::int8 * interval '1 microsecond' WHERE id = $1::int8;
