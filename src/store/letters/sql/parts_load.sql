-- $1 letter ids. The dictionaries come first, so that each is sent only once.
WITH wanted AS MATERIALIZED (
    SELECT dictionary, letter, kind, content FROM part WHERE letter = ANY($1::uuid[])
)
SELECT id, NULL::uuid, NULL::int2, content
  FROM dictionary
 WHERE id = ANY(ARRAY(SELECT DISTINCT dictionary FROM wanted))
 UNION ALL
SELECT * FROM wanted;
