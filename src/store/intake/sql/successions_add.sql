-- $1 letters, $2 the new letters that have their messages. A returned one may come back twice.
INSERT INTO succession (letter, successor)
SELECT * FROM unnest($1::uuid[], $2::uuid[])
    ON CONFLICT (letter) DO NOTHING;
