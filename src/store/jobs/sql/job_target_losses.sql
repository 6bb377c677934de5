-- $1 origins, $2 whether each is a generated queue, $3 reason, $4 the first hour, $5 its first id.
-- Trends do not tell the queues of a group apart, so for those the letters are counted.
WITH counted AS MATERIALIZED (
    SELECT (SELECT origin FROM cause c WHERE c.id = trend.cause), sum(letters) AS letters,
           max(last_at) AS last_at
      FROM trend
     WHERE cause = ANY(ARRAY(SELECT id FROM cause WHERE origin = ANY($1::int8[]) AND reason = $3::int8))
       AND hour >= $4::timestamptz
     GROUP BY cause
)
SELECT target.number - 1, sum(lost.letters)::int8, max(lost.last_at)
  FROM unnest($1, $2::bool[]) WITH ORDINALITY AS target (origin, is_generated, number),
       LATERAL (SELECT letters, last_at FROM counted WHERE NOT is_generated AND origin = target.origin
                UNION ALL
                SELECT 1, failed_at
                  FROM letter
                 WHERE is_generated AND letter.origin = target.origin AND id >= $5::uuid
                   AND reason = $3 AND failed_at >= $4) lost
 GROUP BY target.number;
