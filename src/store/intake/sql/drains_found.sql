-- $1 broker, $2 the microseconds of silence after which a replica counts as dead. The queues that a
-- live replica has not let go of (state 4). With no live replica, those that the latest one died with.
WITH beat AS (
    SELECT queue, state, beat_at, beat_at < now() - $2::int8 * interval '1 microsecond' AS silent
      FROM drain_beat
     WHERE broker = $1::text
)
SELECT DISTINCT queue
  FROM beat
 WHERE state <> 4
   AND (NOT silent OR (SELECT bool_and(silent) FROM beat)
                      AND beat_at > (SELECT max(beat_at) FROM beat) - $2 * interval '1 microsecond')
 ORDER BY queue;
