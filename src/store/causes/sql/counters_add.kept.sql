-- $1 causes, $2 months, $3 states, $4 letters; sorted by the first three
INSERT INTO counter AS c (cause, month, state, letters)
SELECT * FROM unnest($1::int8[], $2::int8[], $3::int8[], $4::int8[])
    ON CONFLICT (cause, month, state) DO UPDATE SET letters = c.letters + excluded.letters;
