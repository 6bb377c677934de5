-- $1 rule, $2 letters
INSERT INTO compensation (letter, rule)
SELECT letter, $1::text FROM unnest($2::uuid[]) AS letter ORDER BY letter
    ON CONFLICT DO NOTHING;
