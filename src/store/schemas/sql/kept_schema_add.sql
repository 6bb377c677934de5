-- $1 origin, $2 id, $3 registry, $4 since, $5 digest, $6 content
WITH content AS (
    INSERT INTO kept_schema (digest, content) VALUES ($5::uuid, $6::bytea) ON CONFLICT DO NOTHING
)
INSERT INTO kept_schema_id (origin, id, registry, since, digest)
VALUES ($1::int8, $2::int8, $3::int8, $4::timestamptz, $5::uuid)
    ON CONFLICT DO NOTHING;
