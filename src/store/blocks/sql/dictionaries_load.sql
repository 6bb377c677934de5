-- $1 ids
SELECT id, content FROM dictionary WHERE id = ANY($1::int8[]);
