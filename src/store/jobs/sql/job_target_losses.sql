-- $1 origins, $2 whether each is a generated queue, $3 reason, $4 the first hour, $5 its first id.
-- Trends do not tell the queues of a group apart, so for those the letters are counted.
SELECT target.number - 1, sum(lost.letters)::int8, max(lost.last_at)
  FROM unnest($1::int8[], $2::bool[]) WITH ORDINALITY AS target (origin, is_generated, number),
       LATERAL (SELECT trend.letters, trend.last_at
                  FROM cause
                  JOIN trend ON trend.cause = cause.id AND trend.hour >= $4::timestamptz
                 WHERE NOT is_generated AND cause.origin = target.origin AND reason = $3::int8
                UNION ALL
                SELECT 1, failed_at
                  FROM letter
                 WHERE is_generated AND letter.origin = target.origin AND id >= $5::uuid
                   AND reason = $3 AND failed_at >= $4) lost
 GROUP BY target.number;
