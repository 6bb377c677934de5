-- For each drain: $1 broker, $2 queue, $3 state, $4 last error, $5 warnings, $6 backlog and
-- $7 consumers (or -1), and what to add to the counts: $8 stored, $9 duplicates, $10 expired,
-- $11 of unknown origin. $12 replica
WITH beat AS (
    SELECT *
      FROM unnest($1::text[], $2::text[], $3::int8[], $4::text[], $5::text[], $6::int8[],
                  $7::int8[], $8::int8[], $9::int8[], $10::int8[], $11::int8[])
           AS beat (broker, queue, state, last_error, warnings, backlog, consumers, stored,
                    duplicates, expired, unknown_origin)
), counted AS (
    -- In one order, so that replicas do not deadlock.
    INSERT INTO drain AS old
    SELECT broker, queue, stored, duplicates, expired, unknown_origin,
           CASE WHEN stored > 0 THEN now() END
      FROM beat
     WHERE stored + duplicates > 0
        OR NOT EXISTS (SELECT FROM drain WHERE (broker, queue) = (beat.broker, beat.queue))
     ORDER BY broker, queue
        ON CONFLICT (broker, queue) DO UPDATE
       SET stored = old.stored + excluded.stored,
           duplicates = old.duplicates + excluded.duplicates,
           expired = old.expired + excluded.expired,
           unknown_origin = old.unknown_origin + excluded.unknown_origin,
           last_letter_at = coalesce(excluded.last_letter_at, old.last_letter_at)
), forgotten AS (
    DELETE FROM drain_beat
     WHERE (broker, queue, replica) IN (
           SELECT broker, queue, replica
             FROM drain_beat
            WHERE (broker, queue) IN (SELECT broker, queue FROM beat) AND replica <> $12::uuid
              AND beat_at < now() - interval '1 hour'
              FOR UPDATE SKIP LOCKED)
)
INSERT INTO drain_beat AS old
SELECT broker, queue, $12::uuid, state, now(), now(), last_error, warnings, nullif(backlog, -1),
       nullif(consumers, -1)
  FROM beat
    ON CONFLICT (broker, queue, replica) DO UPDATE
   SET state = excluded.state,
       state_at = CASE WHEN old.state = excluded.state THEN old.state_at ELSE now() END,
       beat_at = now(),
       last_error = excluded.last_error,
       warnings = excluded.warnings,
       backlog = excluded.backlog,
       consumers = excluded.consumers;
