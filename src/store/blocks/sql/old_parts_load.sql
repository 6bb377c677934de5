-- $1 letter ids
SELECT letter, kind, dictionary, content FROM old_part WHERE letter = ANY($1::uuid[]);
