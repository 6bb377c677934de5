-- $1 letter, $2 revision, $3 attempts, $4 held, $5 microseconds until it is due
UPDATE compensation
   SET revision = $2::int8, attempts = $3::int8, held = $4::bool,
       due_at = clock_timestamp() + $5::int8 * interval '1 microsecond'
 WHERE letter = $1::uuid;
