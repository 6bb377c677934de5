-- $1 values, $2 the letters that have them, $3 their places, $4 a new id. Returns the places of
-- those whose value belongs to another letter that is replaying, replayed, or in doubt after a publish.
WITH wanted AS (
    SELECT new.*,
           coalesce((SELECT (SELECT l.state IN (2, 3) OR l.doubt IN (1, 4)
                               FROM letter_now l WHERE l.id = claim.letter)
                       FROM once_claim claim
                      WHERE claim.value = new.value AND claim.letter <> new.letter), false) AS is_taken
      FROM unnest($1::uuid[], $2::uuid[], $3::int8[]) AS new (value, letter, place)
), claimed AS (
    INSERT INTO once_claim (value, letter, claim)
    SELECT DISTINCT ON (value) value, letter, $4::uuid FROM wanted WHERE NOT is_taken
        ON CONFLICT (value) DO UPDATE SET letter = excluded.letter, claim = excluded.claim
)
SELECT place FROM wanted WHERE is_taken;
