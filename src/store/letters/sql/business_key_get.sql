-- $1 name, $2 selector
SELECT indexed_since, k.found + coalesce(pending.found, 0), k.missing + coalesce(pending.missing, 0)
  FROM business_key k,
       LATERAL (SELECT sum(found)::int8 AS found, sum(missing)::int8 AS missing
                  FROM key_delta d
                 WHERE (d.name, d.selector) = (k.name, k.selector)) AS pending
 WHERE name = $1::text AND selector = $2::text;
