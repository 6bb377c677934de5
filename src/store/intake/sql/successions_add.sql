-- $1 letters, $2 the new letters that have their messages, $3 whether those close them
INSERT INTO succession (letter, successor, closes)
SELECT * FROM unnest($1::uuid[], $2::uuid[], $3::boolean[]);
