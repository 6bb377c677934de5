-- $1 causes, $2 hours, $3 letters, $4 first failures, $5 last failures; sorted by the first two
INSERT INTO trend AS t (cause, hour, letters, first_at, last_at)
SELECT * FROM unnest($1::int8[], $2::timestamptz[], $3::int8[], $4::timestamptz[], $5::timestamptz[])
    ON CONFLICT (cause, hour) DO UPDATE
   SET letters = t.letters + excluded.letters,
       first_at = least(t.first_at, excluded.first_at),
       last_at = greatest(t.last_at, excluded.last_at);
