-- $1 letter ids
SELECT letter, entry FROM timeline WHERE letter = ANY($1::uuid[]);
