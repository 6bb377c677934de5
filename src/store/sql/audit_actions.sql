-- $1 origins or NULL for any. It steps through the index from one action to the next.
WITH RECURSIVE found (name) AS (
    SELECT min(action) FROM audit
    UNION ALL
    SELECT (SELECT min(action) FROM audit WHERE action > name) FROM found WHERE name IS NOT NULL
)
SELECT name
  FROM found
 WHERE name IS NOT NULL
   AND ($1::int8[] IS NULL
        OR (SELECT true FROM audit WHERE action = name AND origins <> '{}' AND origins <@ $1
             ORDER BY id DESC LIMIT 1))
 ORDER BY name;
