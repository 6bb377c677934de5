-- $1 id, $2 notice
UPDATE outbox SET notice = $2::bytea WHERE id = $1::int8;
