-- $1 the id from which letters surely have the right values
UPDATE business_key
   SET indexed_since = greatest(indexed_since, $1::uuid)
 WHERE name IN (SELECT name FROM business_key WHERE selector ILIKE 'body.%' ORDER BY name FOR UPDATE);
