-- $1 the name of a list in the archive, $2 its keys
WITH listed AS (INSERT INTO erased_list VALUES ($1::text) ON CONFLICT DO NOTHING)
INSERT INTO erased SELECT unnest($2::uuid[]) ORDER BY 1 ON CONFLICT DO NOTHING;
