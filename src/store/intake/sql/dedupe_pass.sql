-- $1 keys, $2 their letters, $3 the arrivals that went on to keys derived from them.
-- Unlike an update, this takes the rows in order, so that writers cannot deadlock.
INSERT INTO dedupe (key, letter, passed_by)
SELECT DISTINCT ON (key) *
  FROM unnest($1::uuid[], $2::uuid[], $3::uuid[]) AS new (key, letter, arrival)
 ORDER BY key, arrival DESC
    ON CONFLICT (key) DO UPDATE SET passed_by = excluded.passed_by;
