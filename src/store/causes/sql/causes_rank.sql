-- $1 causes, $2 origins, $3 states (each NULL for any), $4 limit.
-- The causes with the most open letters, each with the sums over all causes.
WITH counted AS (
    SELECT cause, coalesce(sum(letters) FILTER (WHERE state = 1), 0)::int8 AS open,
           sum(letters)::int8 AS total
      FROM origin_counter
     WHERE ($1::int8[] IS NULL OR cause = ANY($1))
       AND ($2::int8[] IS NULL OR origin = ANY($2))
       AND ($3::int8[] IS NULL OR state = ANY($3))
     GROUP BY cause
    HAVING sum(letters) > 0
)
SELECT ranked.*, sums.*
  FROM (SELECT * FROM counted ORDER BY open DESC, total DESC, cause < 0, cause LIMIT $4::int8) ranked,
       (SELECT sum(open)::int8, sum(total)::int8, count(*), count(*) FILTER (WHERE open > 0)
          FROM counted) sums
 ORDER BY open DESC, total DESC, cause < 0, cause;
