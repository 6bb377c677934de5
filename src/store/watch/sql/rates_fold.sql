-- Sums up the batches that came since the last time, and forgets what is older than a minute.
WITH arrived AS (
    DELETE FROM alert_arrival RETURNING alert, at, causes
), forgotten AS (
    DELETE FROM alert_rate WHERE at < now() - interval '1 minute'
)
INSERT INTO alert_rate (alert, at, cause, letters)
SELECT alert, max(at), cause, count(*)
  FROM arrived, unnest(causes) AS cause
 WHERE at >= now() - interval '1 minute'
 GROUP BY alert, cause;
