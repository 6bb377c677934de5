-- Keep its plan.
-- $1 keys, $2 letters, $3 which of them are first deliveries.
-- Sorted, so that writers who share keys cannot deadlock.
INSERT INTO dedupe (key, letter, by_redelivery)
SELECT key, letter, NOT is_first
  FROM unnest($1::uuid[], $2::uuid[], $3::bool[]) AS new (key, letter, is_first)
 ORDER BY key, letter
    ON CONFLICT DO NOTHING;
