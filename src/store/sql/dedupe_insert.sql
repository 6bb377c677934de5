-- $1 keys, $2 letters. Sorted, so that writers who share keys cannot deadlock.
INSERT INTO dedupe (key, letter)
SELECT * FROM unnest($1::uuid[], $2::uuid[]) AS new (key, letter) ORDER BY key, letter
    ON CONFLICT DO NOTHING;
