-- $1 alert, $2 subjects
INSERT INTO alert_subject AS s (alert, subject, pending_since)
SELECT DISTINCT $1::text, subject, now() FROM unnest($2::text[]) AS subject
    ON CONFLICT (alert, subject) DO UPDATE SET pending_since = coalesce(s.pending_since, now());
