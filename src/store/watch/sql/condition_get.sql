-- $1 alert, $2 subject
SELECT now(), pending_since, told_at
  FROM (SELECT) AS always
  LEFT JOIN alert_subject ON alert = $1::text AND subject = $2::text;
