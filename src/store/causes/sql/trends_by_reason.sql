-- $1 start, $2 end, $3 hours in a bucket, $4 origins or NULL for any
SELECT c.reason, extract(epoch FROM t.hour - $1::timestamptz)::int8 / 3600 / $3::int8,
       sum(t.letters)::int8
  FROM trend t
  JOIN cause c ON c.id = t.cause
 WHERE t.hour >= $1::timestamptz AND t.hour < $2::timestamptz
   AND ($4::int8[] IS NULL OR c.origin = ANY($4))
 GROUP BY 1, 2
HAVING sum(t.letters) > 0
 ORDER BY 1;
