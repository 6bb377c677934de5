-- $1 origin, $2 id, $3 the registries whose schemas are not meant, $4 limit
SELECT since, digest, (SELECT content FROM kept_schema s WHERE s.digest = i.digest)
  FROM kept_schema_id i
 WHERE origin = $1::int8 AND id = $2::int8 AND registry <> ALL($3::int8[])
 ORDER BY since DESC
 LIMIT $4::int8;
