-- $1 letters, $2 their causes, $3 their digests, $4 their words, $5 those of the query, $6 their
-- month. Returns the keys that are new, and whether trends count the archived ones.
WITH keys AS (
    INSERT INTO erased SELECT unnest($1::uuid[] || $3::uuid[]) ORDER BY 1
        ON CONFLICT DO NOTHING
    RETURNING key
), words AS (
    INSERT INTO erasure_words (words, named) VALUES ($4::int8[], $5::int8[])
), pending AS (
    INSERT INTO erasure (letter, cause, content)
    SELECT * FROM unnest($1, $2::int8[], $3) AS new (letter, cause, content)
     ORDER BY letter
        ON CONFLICT DO NOTHING
)
SELECT ARRAY(SELECT key FROM keys ORDER BY key),
       (SELECT NOT adopted FROM archive_month WHERE month = $6::int8);
