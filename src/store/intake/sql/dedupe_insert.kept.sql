-- $1 keys, $2 letters, $3 which of them may be repeats, $4 to $7 the reports' fingerprints.
-- Sorted, so that writers who share keys cannot deadlock.
INSERT INTO dedupe (key, letter, by_redelivery, message, details, failure, failed_at)
SELECT *
  FROM unnest($1::uuid[], $2::uuid[], $3::bool[], $4::int8[], $5::int8[], $6::int8[],
              $7::timestamptz[])
 ORDER BY 1, 2
    ON CONFLICT DO NOTHING;
