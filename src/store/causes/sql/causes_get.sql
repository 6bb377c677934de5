-- $1 causes
WITH page AS (
    SELECT id, n.*
      FROM (SELECT DISTINCT unnest($1::int8[])) AS wanted (id),
           LATERAL (SELECT coalesce(sum(letters) FILTER (WHERE state = 1), 0)::int8 AS open,
                           coalesce(sum(letters), 0)::int8 AS total
                      FROM counter WHERE cause = id) n
)
SELECT c.id, page.open, page.total, c.title, c.pattern, o.broker, o.queue, c.reason, c.type, c.code,
       c.frame, c.note, c.muted, c.regressed_at IS NOT NULL AND page.open > 0, c.created_at,
       (SELECT first_at FROM trend WHERE cause = c.id AND letters > 0 ORDER BY hour LIMIT 1),
       (SELECT last_at FROM trend WHERE cause = c.id AND letters > 0 ORDER BY hour DESC LIMIT 1)
  FROM page,
       -- Each by its key: reading a whole table for every page would make a long list quadratic.
       LATERAL (SELECT * FROM cause WHERE id = page.id LIMIT 1) c,
       LATERAL (SELECT * FROM origin WHERE id = c.origin LIMIT 1) o
 ORDER BY page.open DESC, page.total DESC, c.id;
