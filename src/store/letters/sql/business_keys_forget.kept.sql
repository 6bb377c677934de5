-- $1 names, $2 selectors. Forgets the registered keys that are not among them.
DELETE FROM business_key
 WHERE name IN (SELECT name FROM business_key
                 WHERE (name, selector) NOT IN (SELECT * FROM unnest($1::text[], $2::text[]))
                 ORDER BY name
                   FOR UPDATE);
