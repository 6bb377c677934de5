-- $1 alert, $2 subject, $3 pending since, $4 told at
INSERT INTO alert_subject (alert, subject, pending_since, told_at)
VALUES ($1::text, $2::text, $3::timestamptz, $4::timestamptz)
    ON CONFLICT (alert, subject) DO UPDATE SET pending_since = $3, told_at = $4;
