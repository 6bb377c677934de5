-- $1 keys, $2 letters, $3 which of them may be repeats, $4 to $7 the reports' fingerprints.
-- Sorted, so that writers who share keys cannot deadlock.
INSERT INTO dedupe (key, letter, by_redelivery, message, details, failure, failed_at)
SELECT unnest($1::uuid[]), unnest($2::uuid[]), unnest($3::bool[]), unnest($4::int8[]),
       unnest($5::int8[]), unnest($6::int8[]), unnest($7::timestamptz[])
 ORDER BY 1, 2
    ON CONFLICT DO NOTHING;
