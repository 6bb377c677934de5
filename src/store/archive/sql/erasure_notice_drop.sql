-- $1 id, $2 the cause that it tells of. Only if that is gone.
DELETE FROM outbox WHERE id = $1::int8 AND NOT EXISTS (SELECT FROM cause WHERE id = $2::int8);
