-- $1 causes, $2 their origins, $3 whether to mark the causes that regress.
-- Returns each that is missing, with its origin and how many causes that has.
-- Subqueries hide the arrays' sizes, for which PostgreSQL would plan afresh each time.
WITH wanted AS (
    SELECT id, origin,
           (SELECT true FROM counter
             WHERE cause = id AND state IN (1, 2) AND letters > 0 LIMIT 1) AS is_open
      FROM unnest((SELECT $1::int8[]), $2::int8[]) AS new (id, origin)
), not_open AS (
    SELECT id, origin FROM wanted WHERE is_open IS NULL
), regressed AS (
    UPDATE cause
       SET regressed_at = clock_timestamp()
     WHERE id = ANY(ARRAY(SELECT id FROM cause c
                           WHERE id = ANY(ARRAY(SELECT id FROM not_open WHERE $3::bool))
                             -- Not again, when another writer did so while this one waited.
                             AND (regressed_at IS NULL OR regressed_at < now())
                             AND (SELECT true FROM trend WHERE cause = c.id AND letters > 0 LIMIT 1)
                           ORDER BY id FOR NO KEY UPDATE))
    RETURNING id
), told AS (
    INSERT INTO event (kind, subject) SELECT 'regression', lpad(to_hex(id), 16, '0') FROM regressed
)
SELECT id, origin, (SELECT count(*) FROM cause c WHERE c.origin = not_open.origin)
  FROM not_open
 WHERE (SELECT true FROM cause c WHERE c.id = not_open.id) IS NULL
 ORDER BY id;
