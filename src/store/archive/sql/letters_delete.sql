-- $1 ids. Their rows in `lookup`, which has no index by letter, go later.
WITH parts AS (
    DELETE FROM part WHERE letter = ANY($1::uuid[])
), entries AS (
    DELETE FROM timeline WHERE letter = ANY($1)
)
DELETE FROM letter WHERE id = ANY($1) RETURNING id, cause, state, failed_at;
