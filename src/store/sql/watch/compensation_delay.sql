-- $1 letter, $2 microseconds
UPDATE compensation SET due_at = now() + $2::int8 * interval '1 microsecond'
 WHERE letter = $1::uuid;
