-- $1 alert, $2 limit. The causes with the most letters, each with the sums over all causes.
SELECT cause, sum(sum(letters)) OVER ()::int8, count(*) OVER ()
  FROM alert_rate r
 WHERE alert = $1::text AND NOT EXISTS (SELECT FROM cause c WHERE c.id = r.cause AND muted)
 GROUP BY cause
 ORDER BY sum(letters) DESC
 LIMIT $2::int8;
