-- $1 broker, $2 queue, $3 replica, $4 state, $5 last error, $6 backlog, $7 consumers,
-- and what to add to the counts: $8 stored, $9 duplicates, $10 expired, $11 of unknown origin;
-- $12 warnings
WITH counted AS (
    INSERT INTO drain AS old
    VALUES ($1::text, $2::text, $8::int8, $9::int8, $10::int8, $11::int8,
            CASE WHEN $8::int8 > 0 THEN now() END)
        ON CONFLICT (broker, queue) DO UPDATE
       SET stored = old.stored + excluded.stored,
           duplicates = old.duplicates + excluded.duplicates,
           expired = old.expired + excluded.expired,
           unknown_origin = old.unknown_origin + excluded.unknown_origin,
           last_letter_at = coalesce(excluded.last_letter_at, old.last_letter_at)
), forgotten AS (
    DELETE FROM drain_beat
     WHERE broker = $1::text AND queue = $2::text AND replica <> $3::uuid
       AND beat_at < now() - interval '1 hour'
)
INSERT INTO drain_beat AS old
VALUES ($1::text, $2::text, $3::uuid, $4::int8, now(), now(), $5::text, $12::text,
        $6::int8, $7::int8)
    ON CONFLICT (broker, queue, replica) DO UPDATE
   SET state = excluded.state,
       state_at = CASE WHEN old.state = excluded.state THEN old.state_at ELSE now() END,
       beat_at = now(),
       last_error = excluded.last_error,
       warnings = excluded.warnings,
       backlog = excluded.backlog,
       consumers = excluded.consumers;
