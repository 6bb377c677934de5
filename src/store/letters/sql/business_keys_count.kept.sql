-- $1 names, $2 selectors, $3 the parts in which each was found, $4 all parts
WITH locked AS (
    SELECT k.name, ours.found
      FROM business_key k
      LEFT JOIN unnest($1::text[], $2::text[], $3::int8[]) AS ours (name, selector, found)
             ON ours.name = k.name AND ours.selector = k.selector
     ORDER BY k.name
       FOR UPDATE OF k
), forgotten AS (
    DELETE FROM business_key WHERE name IN (SELECT name FROM locked WHERE found IS NULL)
)
UPDATE business_key k
   SET found = k.found + locked.found, missing = k.missing + $4::int8 - locked.found
  FROM locked
 WHERE locked.name = k.name AND locked.found IS NOT NULL;
