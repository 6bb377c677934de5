-- $1 ids, $2 contents
INSERT INTO dictionary (id, content)
SELECT * FROM unnest($1::int8[], $2::bytea[]) AS new (id, content) ORDER BY id
    ON CONFLICT DO NOTHING;
