-- The columns in their order here; $14 is the plan's lifetime in seconds. $15 are the causes of its
-- letters, and $16 to $18 the ids, brokers and queues of its targets, which need an owner too.
WITH targets AS (
    INSERT INTO origin (id, broker, queue)
    SELECT * FROM unnest($16::int8[], $17::text[], $18::text[]) ORDER BY 1
        ON CONFLICT DO NOTHING
)
INSERT INTO job (id, state, actor, note, query, summary, to_broker, to_queue, repair, pace, total,
                 delay_us, start_at, expires_at, origins)
VALUES ($1::uuid, $2::int8, $3::text, $4::text, $5::text, $6::bytea, $7::text, $8::text, $9::bytea,
        $10::bytea, $11::int8, $12::int8, $13::timestamptz,
        clock_timestamp() + make_interval(secs => $14::float8),
        ARRAY(SELECT DISTINCT unnest(origins_of_causes($15::int8[]) || $16)));
