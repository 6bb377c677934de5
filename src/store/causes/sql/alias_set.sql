-- $1 cause, $2 its alias or null, $3 today's algorithm
UPDATE cause SET alias = $2::int8, algorithm = $3::int8 WHERE id = $1::int8;
