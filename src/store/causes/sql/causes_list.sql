-- $1 causes, $2 origins, $3 states (each NULL for any), $4 fewest letters, $5 offset, $6 limit
WITH page AS (
    SELECT c.id,
           coalesce(sum(n.letters) FILTER (WHERE n.state = 1), 0)::int8 AS open,
           coalesce(sum(n.letters), 0)::int8 AS total
      FROM cause c
      LEFT JOIN counter n ON n.cause = c.id AND ($3::int8[] IS NULL OR n.state = ANY($3))
     WHERE ($1::int8[] IS NULL OR c.id = ANY($1)) AND ($2::int8[] IS NULL OR c.origin = ANY($2))
     GROUP BY c.id
    HAVING coalesce(sum(n.letters), 0) >= $4::int8
     ORDER BY open DESC, total DESC, c.id
    OFFSET $5::int8 LIMIT $6::int8
)
SELECT c.id, page.open, page.total, c.title, c.pattern, o.broker, o.queue, c.reason, c.type, c.code,
       c.frame, c.note, c.muted, c.regressed_at IS NOT NULL AND page.open > 0, c.created_at,
       (SELECT first_at FROM trend WHERE cause = c.id AND letters > 0 ORDER BY hour LIMIT 1),
       (SELECT last_at FROM trend WHERE cause = c.id AND letters > 0 ORDER BY hour DESC LIMIT 1)
  FROM page
  JOIN cause c USING (id)
  JOIN origin o ON o.id = c.origin
 ORDER BY page.open DESC, page.total DESC, c.id;
