-- $1 start, $2 end, $3 hours in a bucket
SELECT c.reason, extract(epoch FROM t.hour - $1::timestamptz)::int8 / 3600 / $3::int8,
       sum(t.letters)::int8
  FROM trend t
  JOIN cause c ON c.id = t.cause
 WHERE t.hour >= $1::timestamptz AND t.hour < $2::timestamptz
 GROUP BY 1, 2
HAVING sum(t.letters) > 0
 ORDER BY 1;
