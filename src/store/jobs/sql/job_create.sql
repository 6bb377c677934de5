-- The columns in their order here; $14 is the plan's lifetime in seconds
INSERT INTO job (id, state, actor, note, query, summary, to_broker, to_queue, repair, pace, total,
                 delay_us, start_at, expires_at)
VALUES ($1::uuid, $2::int8, $3::text, $4::text, $5::text, $6::bytea, $7::text, $8::text, $9::bytea,
        $10::bytea, $11::int8, $12::int8, $13::timestamptz,
        clock_timestamp() + make_interval(secs => $14::float8));
