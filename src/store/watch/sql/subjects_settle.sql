-- $1 alert, $2 subjects, $3 whether they were told of
UPDATE alert_subject
   SET pending_since = NULL, told_at = CASE WHEN $3::bool THEN now() ELSE told_at END
 WHERE alert = $1::text AND subject = ANY($2::text[]);
