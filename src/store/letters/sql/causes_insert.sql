-- $1 ids, $2 origins, $3 brokers, $4 queues, $5 reasons, $6 types, $7 codes, $8 frames, $9 titles,
-- $10 patterns, $11 whether each cause is missing (if not, only its origin may be),
-- $12 where letters without an origin were found, $13 algorithm,
-- $14 whether a new cause raises an event
WITH new AS (
    SELECT *
      FROM unnest($1::int8[], $2::int8[], $3::text[], $4::text[], $5::int8[], $6::text[],
                  $7::text[], $8::text[], $9::text[], $10::text[], $11::bool[], $12::text[])
           AS new (id, origin, broker, queue, reason, type, code, frame, title, pattern, is_missing,
                   found_in)
), origins AS (
    INSERT INTO origin (id, broker, queue, found_in)
    SELECT origin, broker, queue, found_in FROM new ORDER BY origin
        ON CONFLICT DO NOTHING
), causes AS (
    INSERT INTO cause (id, origin, algorithm, reason, type, code, frame, title, pattern)
    SELECT id, origin, $13::int8, reason, type, code, frame, title, pattern
      FROM new WHERE is_missing ORDER BY id
        ON CONFLICT DO NOTHING
    RETURNING id
)
INSERT INTO event (kind, subject)
SELECT 'new_cause', lpad(to_hex(id), 16, '0') FROM causes WHERE $14::bool;
