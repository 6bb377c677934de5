-- $1 id, $2 note, $3 muted; NULL leaves either as it is
UPDATE cause
   SET note = coalesce($2::text, note), muted = coalesce($3::bool, muted)
 WHERE id = $1::int8;
