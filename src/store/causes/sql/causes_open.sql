-- $1 the least id, $2 limit. Causes with open letters, by id.
SELECT c.id, n.open, o.broker, o.queue, c.reason, c.type, c.code, c.pattern, c.muted
  FROM (SELECT cause, sum(letters)::int8 AS open
          FROM counter
         WHERE cause >= $1::int8 AND state = 1
         GROUP BY cause
        HAVING sum(letters) > 0
         ORDER BY cause
         LIMIT $2::int8) n,
       LATERAL (SELECT * FROM cause WHERE id = n.cause LIMIT 1) c,
       LATERAL (SELECT * FROM origin WHERE id = c.origin LIMIT 1) o
 ORDER BY c.id;
