-- $1 the notice to go on after, $2 limit
SELECT id, notice FROM outbox WHERE id > $1::int8 ORDER BY id LIMIT $2::int8;
