-- $1 notifiers, $2 alert, $3 notice
INSERT INTO outbox (notifier, alert, notice)
SELECT DISTINCT notifier, $2::text, $3::bytea FROM unnest($1::text[]) AS notifier;
