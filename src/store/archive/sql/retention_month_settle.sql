-- $1 month, $2 the deleted letters that were weighed, $3 letters and $4 bytes that were given back
UPDATE retention_month
   SET is_weighed = letters = $2::int8, letters = letters - $3::int8, bytes = bytes - $4::int8,
       waits_since = now()
 WHERE month = $1::int8;
