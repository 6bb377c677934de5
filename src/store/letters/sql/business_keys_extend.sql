-- $1 names, $2 selectors, $3 and $4 the ids between which letters were indexed
UPDATE business_key
   SET indexed_since = $3::uuid
 WHERE name IN (SELECT name FROM business_key
                 WHERE (name, selector) IN (SELECT * FROM unnest($1::text[], $2::text[]))
                   AND indexed_since > $3::uuid AND indexed_since <= $4::uuid
                 ORDER BY name
                   FOR UPDATE);
