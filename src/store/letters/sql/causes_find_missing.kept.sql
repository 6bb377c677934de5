-- $1 causes, $2 their origins, $3 whether to mark the causes that regress, $4 the most open causes
-- of an origin, $5 the title of overflow causes, which do not count.
-- Returns each that is missing, with its origin and for how many more causes that has room.
-- Subqueries hide the arrays' sizes, for which PostgreSQL would plan afresh each time.
WITH wanted AS (
    SELECT * FROM unnest((SELECT $1::int8[]), $2::int8[]) AS new (id, origin)
), not_open AS MATERIALIZED (
    SELECT id, origin FROM wanted WHERE id NOT IN (SELECT * FROM open_causes((SELECT $1)))
), regressed AS (
    UPDATE cause
       SET regressed_at = clock_timestamp(), is_idle = false
     WHERE id = ANY(ARRAY(SELECT id FROM cause c
                           WHERE id = ANY(ARRAY(SELECT id FROM not_open WHERE $3::bool))
                             -- Not again, when another writer did so while this one waited.
                             AND (regressed_at IS NULL OR regressed_at < now())
                             AND id = ANY(ARRAY(SELECT cause FROM trend
                                                 WHERE cause = ANY(ARRAY(SELECT id FROM not_open))
                                                 GROUP BY cause HAVING sum(letters) > 0))
                           ORDER BY id FOR NO KEY UPDATE))
    RETURNING id, title
), told AS (
    -- An overflow cause that is back stands for bugs that are new.
    INSERT INTO event (kind, subject)
    SELECT kind, lpad(to_hex(id), 16, '0')
      FROM regressed, (VALUES ('regression'), ('new_cause')) AS kinds (kind)
     WHERE kind = 'regression' OR title = $5::text
), missing AS (
    SELECT id, origin FROM not_open WHERE (SELECT true FROM cause c WHERE c.id = not_open.id) IS NULL
), room AS MATERIALIZED (
    -- The counters are asked only near the limit.
    SELECT origin,
           CASE WHEN (SELECT count(*) FROM cause c WHERE c.origin = o.origin AND NOT is_idle)
                     + wanted <= $4::int8 THEN wanted
                ELSE $4 - (SELECT count(*)
                             FROM open_causes(ARRAY(SELECT id FROM cause c
                                                     WHERE c.origin = o.origin AND NOT is_idle
                                                       AND title <> $5)))
           END AS causes
      FROM (SELECT origin, count(*) AS wanted FROM missing GROUP BY origin) o
)
SELECT id, origin, causes FROM missing JOIN room USING (origin) ORDER BY id;
