-- $1 alert, $2 the start of the subjects. Gives the rest of each.
SELECT substr(subject, length($2::text) + 1)
  FROM alert_subject
 WHERE alert = $1::text AND starts_with(subject, $2)
   AND (pending_since IS NOT NULL OR told_at IS NOT NULL);
