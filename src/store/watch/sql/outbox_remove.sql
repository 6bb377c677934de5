-- $1 id
DELETE FROM outbox WHERE id = $1::int8;
