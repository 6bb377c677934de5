-- $1 ids, $2 origins, $3 brokers, $4 queues, $5 reasons, $6 types, $7 codes, $8 frames, $9 titles,
-- $10 patterns, $11 algorithm, $12 the most causes of one origin. Unlike causes_insert it raises
-- no event. Returns the causes for which there is no room.
WITH given AS (
    SELECT DISTINCT ON (id) *
      FROM unnest($1::int8[], $2::int8[], $3::text[], $4::text[], $5::int8[], $6::text[],
                  $7::text[], $8::text[], $9::text[], $10::text[])
           AS given (id, origin, broker, queue, reason, type, code, frame, title, pattern)
), missing AS (
    SELECT *, row_number() OVER (PARTITION BY origin ORDER BY id)
              + (SELECT count(*) FROM cause c WHERE c.origin = given.origin) <= $12::int8 AS fits
      FROM given
     WHERE NOT EXISTS (SELECT FROM cause c WHERE c.id = given.id)
), origins AS (
    INSERT INTO origin (id, broker, queue)
    SELECT origin, broker, queue FROM given ORDER BY origin
        ON CONFLICT DO NOTHING
), causes AS (
    INSERT INTO cause (id, origin, algorithm, reason, type, code, frame, title, pattern)
    SELECT id, origin, $11::int8, reason, type, code, frame, title, pattern
      FROM missing WHERE fits ORDER BY id
        ON CONFLICT DO NOTHING
)
SELECT id FROM missing WHERE NOT fits;
