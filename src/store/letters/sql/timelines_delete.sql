-- $1 letter ids
DELETE FROM timeline WHERE letter = ANY($1::uuid[]);
