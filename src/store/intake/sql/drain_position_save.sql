-- $1 broker, $2 queue, $3 generation, $4 offset, $5 digest.
-- Every replica reads the whole stream, and one that lags must not move the position back.
WITH saved AS (
    INSERT INTO stream_position AS old
    VALUES ($1::text, $2::text, $3::int8, $4::int8, $5::uuid)
        ON CONFLICT (broker, queue) DO UPDATE
       SET generation = excluded.generation, last_offset = excluded.last_offset,
           digest = excluded.digest
     WHERE (old.generation, old.last_offset) < (excluded.generation, excluded.last_offset)
)
SELECT FROM stream_position WHERE broker = $1::text AND queue = $2::text AND generation > $3::int8;
