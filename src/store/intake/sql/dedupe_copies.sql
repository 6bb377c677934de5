-- $1 keys, $2 arrivals. Claims the keys, and gives the arrivals whose key another one has.
WITH claimed AS (
    INSERT INTO dedupe (key, letter, by_redelivery)
    SELECT *, true FROM unnest($1::uuid[], $2::uuid[]) ORDER BY 1, 2
        ON CONFLICT DO NOTHING
    RETURNING letter
)
SELECT unnest($2) EXCEPT SELECT letter FROM claimed;
