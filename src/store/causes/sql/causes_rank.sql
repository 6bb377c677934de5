-- $1 causes, $2 origins, $3 states (each NULL for any), $4 limit, $5 a CauseOrder.
-- The first causes in that order, each with the sums over all causes. A letter that has left a
-- cause may count for its place by time until the deltas are folded.
WITH counted AS (
    SELECT cause, coalesce(sum(letters) FILTER (WHERE state = 1), 0)::int8 AS open,
           sum(letters)::int8 AS total
      FROM origin_counter
     WHERE ($1::int8[] IS NULL OR cause = ANY($1))
       AND ($2::int8[] IS NULL OR origin = ANY($2))
       AND ($3::int8[] IS NULL OR state = ANY($3))
     GROUP BY cause
    HAVING sum(letters) > 0
), pending AS (
    SELECT cause, min(first_at) AS first_at, max(last_at) AS last_at
      FROM trend_delta
     WHERE $5::int8 <> 0 AND letters > 0
     GROUP BY cause
), timed AS (
    SELECT c.*,
           CASE $5
           WHEN 1 THEN greatest(p.last_at, (SELECT last_at FROM folded_trend
                                             WHERE cause = c.cause AND letters > 0
                                             ORDER BY hour DESC LIMIT 1))
           WHEN 2 THEN least(p.first_at, (SELECT first_at FROM folded_trend
                                           WHERE cause = c.cause AND letters > 0
                                           ORDER BY hour LIMIT 1))
           END AS at
      FROM counted c LEFT JOIN pending p USING (cause)
)
SELECT cause, open, total, sums.*
  FROM (SELECT * FROM timed
         ORDER BY at DESC NULLS LAST, open DESC, total DESC, cause < 0, cause LIMIT $4::int8) ranked,
       (SELECT sum(open)::int8, sum(total)::int8, count(*), count(*) FILTER (WHERE open > 0)
          FROM counted) sums
 ORDER BY at DESC NULLS LAST, open DESC, total DESC, cause < 0, cause;
