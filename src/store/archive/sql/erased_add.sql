-- $1 letters, $2 their causes, $3 the digests of their content. Returns those that are new.
WITH keys AS (
    INSERT INTO erased SELECT unnest($1::uuid[] || $3::uuid[]) ORDER BY 1
        ON CONFLICT DO NOTHING
), plans AS (
    -- A plan that has not started would keep its repair until it expires.
    DELETE FROM job
     WHERE expires_at IS NOT NULL AND repair IS NOT NULL
       AND EXISTS (SELECT FROM job_chunk c WHERE c.job = job.id AND c.letters && $1)
    RETURNING id
), chunks AS (
    DELETE FROM job_chunk WHERE job IN (SELECT id FROM plans)
)
INSERT INTO erasure (letter, cause, content)
SELECT * FROM unnest($1, $2::int8[], $3) AS new (letter, cause, content)
 ORDER BY letter
    ON CONFLICT DO NOTHING
RETURNING letter;
