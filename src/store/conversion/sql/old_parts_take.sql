-- $1 letter ids
DELETE FROM old_part WHERE letter = ANY($1::uuid[])
RETURNING letter, kind, coalesce(arrival, letter);
