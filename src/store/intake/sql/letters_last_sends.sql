-- $1 ids
SELECT * FROM letter_send WHERE id = ANY($1::uuid[]);
