-- $1 id, $2 note, $3 muted; NULL leaves either as it is. $4 the note to replace, or NULL for any.
UPDATE cause
   SET note = coalesce($2::text, note), muted = coalesce($3::bool, muted)
 WHERE id = $1::int8 AND ($4::text IS NULL OR note IN ($4, $2));
