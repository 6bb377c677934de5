-- $1 ids
DELETE FROM block WHERE id = ANY($1::uuid[]);
