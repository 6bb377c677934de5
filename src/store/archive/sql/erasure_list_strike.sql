-- $1 list, $2 letters. Gives those that it still had, and whether each is erased.
WITH struck AS (
    DELETE FROM erasure_list_letter WHERE list = $1::uuid AND letter = ANY($2::uuid[])
    RETURNING letter
)
SELECT letter, EXISTS (SELECT FROM erased WHERE key = letter) FROM struck;
