-- $1 broker, $2 queue, $3 the microseconds of silence after which a replica counts as dead
WITH beat AS (
    SELECT *, beat_at < now() - $3::int8 * interval '1 microsecond' AS silent
      FROM drain_beat
     WHERE broker = $1::text AND queue = $2::text
)
SELECT best.state, best.silent, best.state_at, best.beat_at, best.last_error, best.warnings,
       coalesce(best.backlog, -1), coalesce(best.consumers, -1),
       (SELECT count(*) FROM beat WHERE NOT silent AND state IN (1, 2)), -- running or holding
       drain.stored, drain.duplicates, drain.expired, drain.unknown_origin, drain.last_letter_at
  FROM drain,
       (SELECT *
          FROM beat
         ORDER BY CASE WHEN NOT silent THEN state END NULLS LAST, beat_at DESC
         LIMIT 1) AS best
 WHERE drain.broker = $1::text AND drain.queue = $2::text;
