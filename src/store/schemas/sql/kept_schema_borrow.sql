-- $1 origin, $2 id, $3 registry. Takes what that registry last gave for any origin.
INSERT INTO kept_schema_id (origin, id, registry, since, digest)
SELECT $1::int8, id, registry, since, digest
  FROM kept_schema_id
 WHERE id = $2::int8 AND registry = $3::int8
 ORDER BY since DESC
 LIMIT 1
    ON CONFLICT (origin, id, registry, since) DO UPDATE SET digest = kept_schema_id.digest
RETURNING true;
