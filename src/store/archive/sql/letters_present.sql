-- $1 ids
SELECT count(*) FROM letter WHERE id = ANY($1::uuid[]);
