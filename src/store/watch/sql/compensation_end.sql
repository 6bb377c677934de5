-- $1 letter
DELETE FROM compensation WHERE letter = $1::uuid;
