-- $1 name, $2 selector
SELECT indexed_since, found, missing
  FROM business_key
 WHERE name = $1::text AND selector = $2::text;
