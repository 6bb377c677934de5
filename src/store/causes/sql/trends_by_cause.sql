-- $1 start, $2 end, $3 hours in a bucket, $4 causes, $5 origins or NULL for any
SELECT cause, extract(epoch FROM hour - $1::timestamptz)::int8 / 3600 / $3::int8, sum(letters)::int8
  FROM trend
 WHERE cause = ANY($4::int8[]) AND hour >= $1::timestamptz AND hour < $2::timestamptz
   AND ($5::int8[] IS NULL
        OR cause = ANY(ARRAY(SELECT id FROM cause WHERE id = ANY($4) AND origin = ANY($5))))
 GROUP BY 1, 2
HAVING sum(letters) > 0
 ORDER BY 1;
