-- $1 cause, $2 pattern
UPDATE cause SET pattern = $2::text WHERE id = $1::int8;
