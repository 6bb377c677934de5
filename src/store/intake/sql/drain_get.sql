-- For each drain: $1 broker, $2 queue. $3 the microseconds of silence after which a replica counts
-- as dead. A drain that has never run has no row.
SELECT wanted.number - 1, best.state, best.silent, best.state_at, best.beat_at, best.last_error,
       best.warnings, coalesce(best.backlog, -1), coalesce(best.consumers, -1), best.replicas,
       drain.stored, drain.duplicates, drain.expired, drain.unknown_origin, drain.last_letter_at
  FROM unnest($1::text[], $2::text[]) WITH ORDINALITY AS wanted (broker, queue, number)
  JOIN drain USING (broker, queue),
       LATERAL (
       SELECT *, count(*) FILTER (WHERE NOT silent AND state IN (1, 2)) -- running or holding
                 OVER () AS replicas
         FROM (SELECT *, beat_at < now() - $3::int8 * interval '1 microsecond' AS silent
                 FROM drain_beat
                WHERE broker = wanted.broker AND queue = wanted.queue) AS beat
        ORDER BY CASE WHEN NOT silent THEN state END NULLS LAST, beat_at DESC
        LIMIT 1) AS best;
