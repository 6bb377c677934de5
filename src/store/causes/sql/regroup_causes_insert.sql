-- $1 the causes that letters leave; of those that they go to: $2 ids, $3 origins, $4 brokers,
-- $5 queues, $6 reasons, $7 types, $8 codes, $9 frames, $10 titles, $11 patterns, $12 where letters
-- without an origin were found; $13 when the regroup began, $14 algorithm.
-- A new cause has the notes of its sources, and is muted if all of them are.
WITH new AS (
    SELECT *
      FROM unnest($1::int8[], $2::int8[], $3::int8[], $4::text[], $5::text[], $6::int8[], $7::text[],
                  $8::text[], $9::text[], $10::text[], $11::text[], $12::text[])
           AS new (source, id, origin, broker, queue, reason, type, code, frame, title, pattern,
                   found_in)
), inherited AS (
    SELECT new.id, bool_and(was.muted) AS muted,
           left(string_agg(DISTINCT nullif(was.note, ''), '; '), 1024) AS note
      FROM new LEFT JOIN LATERAL (SELECT * FROM cause WHERE id = source LIMIT 1) was ON true
     GROUP BY new.id
), origins AS (
    INSERT INTO origin (id, broker, queue, found_in)
    SELECT origin, broker, queue, found_in FROM new ORDER BY origin
        ON CONFLICT DO NOTHING
)
INSERT INTO cause (id, origin, algorithm, reason, type, code, frame, title, pattern, note, muted,
                   created_at)
SELECT id, origin, $14::int8, reason, type, code, frame, title, pattern, coalesce(note, ''),
       coalesce(muted, false), $13::timestamptz
  FROM new JOIN inherited USING (id)
 ORDER BY id
    ON CONFLICT DO NOTHING;
