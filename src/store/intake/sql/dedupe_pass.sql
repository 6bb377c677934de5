-- $1 keys, $2 the arrivals that went on to keys derived from them
WITH locked AS MATERIALIZED (
    SELECT key FROM dedupe WHERE key = ANY($1::uuid[]) ORDER BY key FOR NO KEY UPDATE
)
UPDATE dedupe d
   SET passed_by = new.arrival
  FROM unnest($1, $2::uuid[]) AS new (key, arrival)
 WHERE d.key = new.key AND d.key = ANY(ARRAY(SELECT key FROM locked));
