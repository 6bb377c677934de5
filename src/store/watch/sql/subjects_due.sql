-- $1 alert, $2 its wait and $3 its repeat in microseconds, $4 the most that may have been told of
-- in the last minute, $5 limit. All that are pending fall due together with the first of them.
WITH pending AS (
    SELECT subject, pending_since
      FROM alert_subject
     WHERE alert = $1::text AND pending_since IS NOT NULL
       AND (told_at IS NULL OR told_at <= now() - $3::int8 * interval '1 microsecond')
), recent AS (
    SELECT count(*) AS told FROM alert_subject
     WHERE alert = $1 AND told_at > now() - interval '1 minute'
)
SELECT subject, (SELECT told FROM recent), (SELECT count(*) FROM pending)
  FROM pending
 WHERE (SELECT min(pending_since) FROM pending) <= now() - $2::int8 * interval '1 microsecond'
   AND (SELECT told FROM recent) <= $4::int8
 ORDER BY pending_since, subject
 LIMIT $5::int8;
