-- $1 causes. The hours that deltas touch are summed. Of the others, only the first and the last count.
WITH wanted AS MATERIALIZED (
    SELECT DISTINCT unnest($1::int8[]) AS id
), pending_hours AS MATERIALIZED (
    SELECT cause, hour, sum(letters) AS letters, min(first_at) AS first_at, max(last_at) AS last_at
      FROM trend_delta
     WHERE cause IN (SELECT id FROM wanted)
     GROUP BY 1, 2
), facts (id, state, letters, first_at, last_at) AS (
    SELECT id, NULL::int2, NULL::int8,
           (SELECT first_at FROM folded_trend
             WHERE cause = id AND letters > 0
               AND (cause, hour) NOT IN (SELECT cause, hour FROM pending_hours)
             ORDER BY hour LIMIT 1),
           (SELECT last_at FROM folded_trend
             WHERE cause = id AND letters > 0
               AND (cause, hour) NOT IN (SELECT cause, hour FROM pending_hours)
             ORDER BY hour DESC LIMIT 1)
      FROM wanted
    UNION ALL
    SELECT cause, NULL, NULL, least(p.first_at, f.first_at), greatest(p.last_at, f.last_at)
      FROM pending_hours p
      LEFT JOIN LATERAL (SELECT letters, first_at, last_at FROM folded_trend
                          WHERE cause = p.cause AND hour = p.hour LIMIT 1) f ON true
     WHERE p.letters + coalesce(f.letters, 0) > 0
    UNION ALL
    SELECT cause, state, letters, NULL, NULL FROM counter WHERE cause = ANY($1)
), page AS (
    SELECT id, coalesce(sum(letters) FILTER (WHERE state = 1), 0)::int8 AS open,
           coalesce(sum(letters), 0)::int8 AS total, min(first_at) AS first_at, max(last_at) AS last_at
      FROM facts
     GROUP BY id
)
SELECT c.id, page.open, page.total, c.title, c.pattern, o.broker, o.queue, c.reason, c.type, c.code,
       c.frame, c.note, c.muted, c.regressed_at IS NOT NULL AND page.open > 0, c.created_at,
       page.first_at, page.last_at, o.found_in
  FROM page,
       -- Each by its key: reading a whole table for every page would make a long list quadratic.
       LATERAL (SELECT * FROM cause WHERE id = page.id LIMIT 1) c,
       LATERAL (SELECT * FROM origin WHERE id = c.origin LIMIT 1) o
 ORDER BY page.open DESC, page.total DESC, c.id;
