-- $1 list, $2 whether to make it if there is none. Locks it.
WITH made AS (
    INSERT INTO erasure_list (id) SELECT $1::uuid WHERE $2::bool
        ON CONFLICT DO NOTHING
    RETURNING is_allowed, job, has_left_some
), used AS (
    UPDATE erasure_list SET used_at = now() WHERE id = $1::uuid
    RETURNING is_allowed, job, has_left_some
)
SELECT * FROM made UNION ALL SELECT * FROM used;
